"""One prompt for one piece of work, and for each such convenience, a neighbour that stays closed."""

import json
import os

import pytest

from world import GLOBAL

USER = "home/.config/permwrap/config.json"


def script(world, text, *options, answer="allow"):
    """Runs text from a file, out of the gate's sight."""
    world.write("home/project/t.sh", text)
    return world.pw(*(options or world.asker(answer)), "-c", "bash t.sh")


def unasked(world, text, **options):
    return world.pw("--ask", "deny", "-c", text, **options)


def grants(world):
    return [ask["suggest"].replace(f"{world.root}/home", "~").replace(str(world.root), "") for ask in world.prompts()]


@pytest.mark.parametrize("folder", [".cache/tool", ".config/tool", ".local/share/tool", ".local/state/tool", ".tool"])
@pytest.mark.parametrize("answer", ["allow", "deny"])
def test_a_tools_folder_is_one_prompt_even_from_many_processes(world, folder, answer):
    result = script(world, f"cd ~; for i in {{1..20}}; do (mkdir -p {folder}/$i && echo $i > {folder}/$i/f) & done; wait; cat {folder}/*/f",
                    answer=answer)
    assert len(result.stdout.split()) == (20 if answer == "allow" else 0) and grants(world) == [f"~/{folder}/*"]
    assert "read and write" in world.prompts()[0]["text"] and 'even with "once"' in world.prompts()[0]["text"]


def test_a_tools_folder_does_not_open_its_credentials_its_env_files_or_its_neighbour(world):
    for name in (".docker/a", ".docker/config.json", ".docker/x.env", ".other/a"):
        world.write("home/" + name, name + "\n")
    script(world, "cat ~/.docker/a", answer="always")
    assert script(world, "cd ~; cat .docker/{a,config.json,x.env} .other/a", "--ask", "deny").stdout == ".docker/a\n"


@pytest.mark.parametrize("name, grant", [
    ("home/.ssh/config", "~/.ssh/config"), ("home/.toolrc", "~/.toolrc"), ("home/.config/file", "~/.config/file"),
    ("home/Downloads/a.pdf", "~/Downloads/a.pdf"), ("home/clients/todo", "~/clients/todo"), ("home/notes/a", "~/notes/*"),
    ("home/clients/one/src/a.c", "~/clients/one/*"), ("home/.dotfiles/a", "~/.dotfiles/*"), ("outside/a*/b", "/outside/a*/b"),
])
def test_a_unit_is_never_a_folder_of_unrelated_things(world, name, grant):
    for path in (name, "home/clients/one/.git/HEAD", "home/.dotfiles/.git/HEAD"):
        world.write(path, "")
    script(world, f"cat '{world.root}/{name}'")
    assert grants(world) == [grant] and not world.prompts()[0]["whole"]


@pytest.mark.parametrize("answer, printed", [("allow", 9), ("deny", 0)])
def test_the_second_ask_in_a_repository_is_for_all_of_it_and_for_this_run(world, answer, printed):
    for name in [".git/HEAD", *(f"{i}/f" for i in range(9))]:
        world.write("home/library/" + name, "x\n")
    assert len(script(world, "cat ../library/{0..8}/f", answer=answer).stdout.split()) == printed
    assert [ask["whole"] for ask in world.prompts()] == [False, True]
    assert script(world, "cat ../library/5/f", "--ask", "deny").stdout == ""


def test_reading_a_repository_does_not_allow_writing_it(world):
    for name in (".git/HEAD", "a", "b"):
        world.write("home/library/" + name, "x\n")
    script(world, "cat ../library/{a,b}; echo > ../library/a")
    assert [ask["access"] for ask in world.prompts()] == ["read", "read", "write"]


@pytest.mark.parametrize("typed", [True, False])
def test_a_new_folder_is_one_prompt(world, typed):
    text = "mkdir -p $OUT/new/a/b && echo x > $OUT/new/a/f && cat $OUT/new/a/f && rm -r $OUT/new/a".replace("$OUT", f"{world.root}/outside")
    result = world.pw(*world.asker("allow"), "-c", text) if typed else script(world, text)
    assert result.stdout == "x\n" and grants(world) == ["/outside/new/*"]


def test_a_file_that_the_run_made_is_read_back_unasked(world):
    world.write("home/old", "old\n")
    assert script(world, "echo new > ~/new; cat ~/new; echo > ~/old; cat ~/old").stdout == "new\n\n"
    assert [ask["access"] for ask in world.prompts()] == ["write", "write", "read"]


@pytest.mark.parametrize("typed", [True, False])
def test_a_deletion_is_called_one_and_approved_alone(world, typed):
    first, second = (world.write(f"outside/{name}", "") for name in "ab")
    result = world.pw(*world.asker("always"), "-c", f"rm {first}") if typed else script(world, f"rm {first}", answer="always")
    assert result.returncode == 0 and f"Wants to delete {first}" in world.prompts()[0]["text"]
    assert unasked(world, f"rm {second}").returncode == 126


@pytest.mark.parametrize("command, exact", [
    ("rm -r a", True), ("dd if=a of=b", True), ("git clean -fd", True), ("git reset --hard x", True), ("git checkout -- a", True),
    ("git push -f origin", True), ("find . -delete", True), ("git stash drop x", True), ("mv a b", True),
    ("git checkout main", False), ("git push origin", False), ("ls -l", False),
])
def test_a_command_that_destroys_is_approved_exactly(world, command, exact):
    world.write(USER, {"permission": {"bash": "ask"}})
    world.pw(*world.asker("deny"), "-c", command)
    assert world.prompts()[0]["exact"] == exact


@pytest.mark.parametrize("answer, printed, prompts", [("allow-rest", 6, 4), ("deny-rest", 2, 3)])
def test_the_third_prompt_can_answer_for_the_rest_but_not_allow_a_guard(world, answer, printed, prompts):
    for name in [*(f"outside/{i}/f" for i in range(6)), "home/.ssh/id", "home/.bash_history"]:
        world.write(name, "x\n")
    asker = world.write("asker", f"""#!/bin/sh
read -r line; printf '%s\\n' "$line" >> {world.root}/prompts
case $line in *'"origin":"guard"'*) echo deny;; *'"offersRest":true'*) echo {answer};; *) echo allow;; esac""", 0o755)
    result = script(world, "cat $OUT/{0..5}/f ~/.ssh/id ~/.bash_history", "--asker", asker)
    assert len(result.stdout.split()) == printed and [ask["offersRest"] for ask in world.prompts()] == [False, False, True, True][:prompts]
    assert script(world, "cat $OUT/5/f", "--ask", "deny").stdout == ""


def test_an_approval_for_every_project_is_saved_shown_and_removed(world):
    file = world.write("outside/dir/file", "x\n")
    other = world.write("home/second/a", "").parent
    assert world.pw("policy", "allow", "--everywhere", "external_directory_read", f"{file.parent}/*").stdout.endswith("for every project\n")
    assert unasked(world, f"cat {file}", cwd=other).stdout == "x\n" and unasked(world, f"echo > {file}", cwd=other).returncode == 126
    assert json.loads(world.pw("policy", "show", "--json").stdout)["approvals"][0]["file"].endswith("/everywhere.json")
    assert world.pw("policy", "allow", "--remove", "external_directory_read", f"{file.parent}/*").returncode == 2
    world.pw("policy", "allow", "--everywhere", "--remove", "external_directory_read", f"{file.parent}/*")
    assert unasked(world, f"cat {file}", cwd=other).returncode == 126


@pytest.mark.parametrize("surface, pattern, start, cause", [
    ("path_write", ".claude/commands/*", "", "Only an exact approval"),
    ("path_write", "*.envrc", "", "Only an exact approval"),
    ("path_read", "secrets/*", "", "says deny"),
    ("path_read", "~/notes/*", "", "external_directory"),
    ("bash", "git push *", "", "says deny"),
    ("bash", "ls *", "Saved", "no effect now"),
    ("path_read", "src/*", "Approved", ""),
    ("external_directory_read", "~/notes/*", "Approved", ""),
    ("external_directory_read", "~/.aws/*", "Approved", "not enough"),
    ("network", "*.example.org", "Approved", ""),
    ("need", "gpg-signing", "Approved", ""),
    ("need", "everything", "", "no known need"),
])
def test_policy_allow_tells_what_an_approval_does(world, surface, pattern, start, cause):
    world.write(USER, {"permission": {"path": {"secrets/*": "deny"}, "bash": {"git push *": "deny"}}})
    result = world.pw("policy", "allow", surface, pattern)
    assert result.stdout.partition(" ")[0] == start and cause in result.stdout + result.stderr and result.returncode == (0 if start else 2)
    assert bool(json.loads(world.pw("policy", "show", "--json").stdout)["approvals"]) == bool(start)


QUIET = ["head -1 /etc/passwd", "ls /usr/include /tmp", "cat /proc/self/comm /proc/cpuinfo", "echo /api/v1 | cat - /no/such; true",
         "cd .. && pwd", "stat ../note; realpath ../note", "cat .env.local 2>&1; rm -f ../nothing", 'eval "$(echo true)"',
         "echo true | sh", "python3 -c pass ../note", "mkdir -p ~ .env.d", "cat .env.local.example"]
ASKING = ["cat ../note", "ls ..", "cat .env", "echo > ../new", "rm ../note", "touch b.env", "cat ../*", "du -s .."]


def furnish(world):
    for name in ("home/note", "home/project/.env", "home/project/.env.local.example"):
        world.write(name, "")


def test_the_gate_asks_no_more_than_a_script_would_and_check_agrees(world):
    furnish(world)
    for text in QUIET:
        assert (world.pw("check", "-c", text).returncode, unasked(world, text).returncode) == (0, 0), text
    for text in ASKING:
        assert (world.pw("check", "-c", text).returncode, unasked(world, text).returncode) == (3, 126), text


def test_upstreams_files_keep_their_answers(world):
    furnish(world)
    world.write(GLOBAL, {"permission": {"*": "allow", "external_directory": "ask", "path": {"*/.env.*": "ask"}}})
    assert [text for text in QUIET if world.pw("check", "-c", text).returncode != 3] == ["echo true | sh"]


def test_what_the_gate_passes_over_is_still_decided_when_it_happens(world):
    world.write("home/note", "SECRET")
    world.write("home/project/.env", "SECRET")
    for text in ('eval "cat $(echo ../note)"', "python3 -c 'import sys; print(open(sys.argv[1]).read())' .env", "cd $(echo ..) && cat note",
                 "cp ../note copy; cat copy", "cat /proc/self/cwd/../note"):
        result = unasked(world, text)
        assert "SECRET" not in result.stdout and "permwrap: denied reading" in result.stderr, text


def test_a_rule_that_names_a_baseline_file_holds_at_the_gate_and_for_tools(world):
    world.write(USER, {"permission": {"path": {"/etc/passwd": "deny"}, "bash": {"git push *": "deny"}}})
    assert unasked(world, "cat /etc/passwd").returncode == 126 and unasked(world, 'eval "$X"').returncode == 126
    paths = ["/etc/passwd", "/etc/hosts", "/usr/include/stdio.h", "/etc/shadow", "/proc/self/environ", "/proc/self/root/etc/hosts",
             "/proc/1/cmdline"]
    answers = [world.pw("check", "--tool", "read", "--input", json.dumps({"path": path})).returncode for path in paths]
    assert answers == [1, 0, 0, 3, 3, 3, 3]


def test_a_virtualenv_named_env_is_no_secret_but_an_env_file_in_it_is(world):
    assert script(world, "mkdir -p .env/bin; echo x > .env/pyvenv.cfg; ls .env; grep -r x .env", "--ask", "deny").stderr == ""
    assert "denied" in script(world, "echo x > .env/a.env", "--ask", "deny").stderr
    exchange = "import ctypes; ctypes.CDLL(None).renameat2(-100, b'a', -100, b'.env', 2)"
    assert "denied" in script(world, f'echo x > a; python3 -c "{exchange}"', "--ask", "deny").stderr and (world.project / ".env").is_dir()
    assert "denied" in script(world, "rm -r .env; echo x > .env", "--ask", "deny").stderr


@pytest.fixture
def temp(world):
    name = f"/tmp/{world.root.name}"
    yield name
    world.run(["sh", "-c", f"rm -rf {name}*"])


def test_what_a_project_made_in_tmp_stays_its_own_and_no_other_projects(world, temp):
    assert unasked(world, f"mkdir {temp}; echo a > {temp}/f; echo b > {temp}.1; mv {temp}.1 {temp}.2").returncode == 0
    assert unasked(world, f"cat {temp}/f {temp}*2; echo c >> {temp}/f").stdout == "a\nb\n"
    assert unasked(world, f"cat {temp}/f", cwd=world.write("home/second/a", "").parent).returncode == 126
    world.run(["sh", "-c", f"echo SECRET > {temp}.3; mv {temp}.3 {temp}.2"])
    assert script(world, f"cat {temp}.2", "--ask", "deny").stdout == ""


def test_a_file_that_an_agents_tool_wrote_in_tmp_is_the_projects(world, temp):
    def hook(path):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Write", "cwd": str(world.project), "tool_input": {"file_path": path}}
        return world.pw("hook", "claude", "--ask", "deny", stdin=json.dumps(call)).stdout

    world.run(["sh", "-c", f"echo SECRET > {temp}.old"])
    assert "deny" not in hook(temp) and "deny" in hook(temp + ".old")
    world.run(["sh", "-c", f"echo mine > {temp}"])
    assert script(world, f"cat {temp} {temp}.old", "--ask", "deny").stdout == "mine\n"
    os.rename(temp + ".old", temp)
    assert script(world, f"cat {temp}", "--ask", "deny").stdout == ""


def test_lint_says_what_a_pem_rule_breaks_and_its_cure_opens_no_key(world):
    world.write(USER, {"permission": {"path": {"*.pem": "deny"}}})
    assert "breaks HTTPS for pip" in world.pw("policy", "lint").stdout
    world.write(USER, {"permission": {"path": {"*.pem": "deny", "*/certifi/cacert.pem": "allow"}}})
    assert world.pw("policy", "lint").returncode == 0 and world.pw("check", "--read", ".venv/key.pem").returncode == 1
