"""A run's prompts, answered by an asker or by --ask."""

import pytest

from asking import SECRET, eventually, furnish, has_ended


def read(world, *options, names=("file",)):
    return world.pw(*options, "--", "bash", "r.sh", *names)


def test_the_asker_is_told_everything_once(world):
    furnish(world)
    assert read(world, *world.asker("allow"), names=["file", "file"]).stdout.count(SECRET) == 2
    [prompt] = world.prompts()
    path = f"{world.root}/outside/file"
    expected = {"surface": "external_directory", "access": "read", "value": path, "pattern": "*", "origin": "global",
                "suggest": f"{world.root}/outside/*"}
    assert expected.items() <= prompt.items() and expected.items() <= prompt["asks"][0].items()
    assert prompt["argv"] == ["cat", path] and prompt["pid"] > 0 and "r.sh" in prompt["command"] and path in prompt["text"]
    assert [record["answer"] for record in world.audit() if record["event"] == "prompt"] == ["allow"]


@pytest.mark.parametrize("script, cause", [
    ("echo deny not today", "not today"),
    ("echo allow me to explain", "is not allow"),
    ("exit 0", "without an answer"),
    ("kill -KILL $$", "without an answer"),
    ("sleep 60", "in time"),
])
def test_anything_but_an_approval_refuses_and_says_why(world, script, cause):
    furnish(world, {"promptTimeoutMs": 300} if cause == "in time" else {})
    result = read(world, "--asker", world.write("asker", f"#!/bin/sh\n{script}\n", 0o755))
    assert SECRET not in result.stdout and cause in result.stderr


def test_a_missing_asker_refuses(world):
    furnish(world)
    result = read(world, "--asker", "/no/such/asker")
    assert SECRET not in result.stdout and "cannot start the asker" in result.stderr


def test_an_asker_starts_clean_and_leaves_nothing(world):
    furnish(world)
    script = ("#!/usr/bin/python3\nimport os, signal, subprocess, sys\n"
              "print(sorted(os.listdir('/proc/self/fd')), signal.pthread_sigmask(0, []), file=sys.stderr)\n"
              "subprocess.Popen(['sleep', '60'])\nprint('allow', flush=True)\n")
    result = read(world, "--asker", world.write("asker", script, 0o755))
    assert SECRET in result.stdout and "['0', '1', '2', '3'] set()" in result.stderr


def test_always_is_saved_for_this_project_only(world):
    furnish(world)
    read(world, *world.asker("always"))
    assert SECRET in read(world, names=["dir/file"]).stdout
    other = world.write("home/other/r.sh", (world.project / "r.sh").read_text()).parent
    assert SECRET not in world.pw("--", "bash", "r.sh", "file", cwd=other).stdout


def test_the_gate_approves_what_a_typed_folder_or_glob_holds(world):
    furnish(world)
    world.write("outside/dir/.env", SECRET)
    for text in (f"grep -r dummy {world.root}/outside/dir", f"cat {world.root}/outside/f*"):
        before = len(world.prompts())
        assert world.pw(*world.asker("allow"), "-c", text).stdout.count(SECRET) == 1
        assert len(world.prompts()) == before + 1


def test_ask_allow_never_answers_for_a_guard(world):
    furnish(world)
    assert SECRET in read(world, "--ask", "allow").stdout
    assert SECRET not in read(world, "--ask", "allow", names=["../home/.ssh/key"]).stdout
    assert SECRET not in read(world, "--ask", "deny", *world.asker("allow")).stdout and not world.prompts()


def test_equal_asks_of_parallel_programs_share_a_prompt(world):
    furnish(world)
    result = world.pw(*world.asker("allow", delay=0.3), "-c", "for i in 1 2 3 4 5; do bash r.sh file & done; wait")
    assert result.stdout.count(SECRET) == 5 and len(world.prompts()) == 1


def test_a_prompt_ends_with_the_program_that_asked(world):
    furnish(world)
    pids = world.root / "pid"
    asker = world.write("asker", f"#!/bin/sh\necho $$ > {pids}\nexec sleep 60\n", 0o755)
    process = world.start([world.permwrap, "--asker", asker, "-c", "exec bash r.sh file & read; kill 0"])
    pid = eventually(lambda: pids.exists() and pids.read_text().strip())
    process.communicate("\n", timeout=30)
    eventually(lambda: has_ended(pid))


GIT = "git -c user.name=a -c user.email=a@example.test"


def make_repository(world):
    furnish(world)
    text = (f"git init -q -b main && git add a.txt && {GIT} commit -qm a && git init -q --bare $OUT/remote.git && "
            "git remote add origin $OUT/remote.git")
    assert world.run(["sh", "-c", text]).returncode == 0


def test_git_asks_about_a_local_remote_as_a_whole(world):
    make_repository(world)
    remote = f"{world.root}/outside/remote.git"
    result = world.pw(*world.asker("allow"), "-c", "git push -q origin main && bash r.sh file")
    assert result.returncode == 0, result.stderr
    assert [(ask["access"], ask["suggest"], ask["whole"]) for ask in world.prompts()] == [
        ("read", f"{remote}/*", True), ("write", f"{remote}/*", True), ("read", f"{world.root}/outside/*", False)]
    assert f'"{remote}/*"' in world.pw("audit", "suggest").stdout
    world.pw(*world.asker("allow"), "-c", "bash r.sh remote.git/HEAD")
    assert world.prompts()[-1]["value"] == f"{remote}/HEAD"
    before = len(world.prompts())
    assert world.pw(*world.asker("deny"), "-c", "git fetch; git fetch").returncode != 0
    assert len(world.prompts()) == before + 1


@pytest.mark.parametrize("answer", ["session", "always"])
def test_an_approved_remote_serves_later_runs(world, answer):
    make_repository(world)
    agent = '"$SHELL" -c "git push -q origin main" && "$SHELL" -c "git push -q origin main:other && git fetch -q"'
    result = world.pw("session", *world.asker(answer), "--", "sh", "-c", agent)
    [summary] = result.stderr.splitlines()
    assert (result.returncode, len(world.prompts())) == (0, 2) and "this session's changes" in summary


def test_a_typed_folder_that_is_yet_to_be_made_is_one_prompt(world):
    make_repository(world)
    result = world.pw(*world.asker("allow"), "-c", f"git worktree add -q {world.root}/outside/new")
    [prompt] = world.prompts()
    assert result.returncode == 0 and "outside/new  (and what it holds)" in prompt["text"]


def test_git_may_rewrite_its_config_unchanged_and_gains_nothing_by_it(world):
    make_repository(world)
    config = world.project / ".git/config"
    before = config.read_text(), config.stat().st_ino
    world.write("home/project/late.sh", """cp -p .git/config .git/config.lock; exec 3>> .git/config.lock
        python3 -c 'import os; os.rename(".git/config.lock", ".git/config")' && echo '[alias]' >&3""")
    result = world.pw("-c", "git branch a && git branch -m a b && git branch -qd b && bash late.sh")
    assert (result.returncode, result.stderr) == (0, "") and not (world.project / ".git/config.lock").exists()
    assert "guard" in world.pw("-c", "git config core.fsmonitor x").stderr
    assert (config.read_text(), config.stat().st_ino) == before


def test_an_asker_from_path_is_guarded(world):
    furnish(world)
    asker = world.write("home/project/bin/ask", "#!/bin/sh\necho deny\n", 0o755)
    missing = world.pw("--asker", "ask", "-c", "true")
    assert missing.returncode == 125 and "not on PATH" in missing.stderr
    world.env["PATH"] += ":bin"
    result = world.pw("--asker", "ask", "-c", "x=bin/ask; echo echo allow > $x; bash r.sh file")
    assert "guard" in result.stderr and "the user refused" in result.stderr and "deny" in asker.read_text()


def test_an_ask_that_nobody_saw_is_logged_as_a_refusal_and_not_as_a_prompt(world):
    furnish(world)
    world.pw("--", "bash", "r.sh", "file")
    assert [record["event"] for record in world.audit() if record.get("answer") == "nobody"] == ["file"]


def test_asks_with_one_rule_and_grant_are_listed_together(world):
    furnish(world)
    world.pw(*world.asker("deny"), "-c", "cat ../../outside/a ../../outside/b ../../outside/dir/file")
    labels = [line[:11].strip() for line in world.prompts()[0]["text"].splitlines()[3:]]
    assert labels == ["", "Wants to", "And to", "Rule", "Grant", "", "Wants to", "Rule", "Grant"]


def test_a_failed_look_at_other_processes_is_explained_in_one_line(world):
    pids = [world.start(["sleep", "30"]).pid for _ in range(3)]
    world.write("home/project/t.sh", "".join(f"cat /proc/{pid}/environ 2>/dev/null\n" for pid in pids))
    result = world.pw("--", "bash", "t.sh")
    assert result.stderr.count("outside this run") == 1
