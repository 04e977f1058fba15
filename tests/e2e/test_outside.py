"""`permwrap outside`: one command that the user lets out of the sandbox, and nothing along with it."""

import os
import random
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from asking import SECRET, Served, eventually, furnish, shell_of

PROBE = "permwrap outside -- grep NoNewPrivs /proc/self/status"
FREE = "NoNewPrivs:\t0\n"
SCRIPT = "#!/bin/sh\ngrep NoNewPrivs /proc/self/status\n"


@pytest.fixture(autouse=True)
def on_path(world):
    furnish(world)
    world.env["PATH"] += f":{Path(world.permwrap).parent}"


def ask(world, answer, text=PROBE, **options):
    return world.pw(*world.asker(answer), "-c", text, **options)


def unasked(world, text=PROBE, **options):
    return world.pw("--ask", "deny", "-c", text, **options)


def test_the_user_is_asked_plainly_and_the_log_tells_all(world):
    assert ask(world, "allow").stdout == FREE
    [prompt] = world.prompts()
    assert "OUTSIDE THE SANDBOX" in prompt["text"] and os.path.realpath(shutil.which("grep")) in prompt["text"]
    records = {record["event"]: record for record in world.audit()}
    assert (records["prompt"]["surface"], records["prompt"]["answer"]) == ("outside", "allow")
    assert records["exec"]["argv"][0] == "grep" and records["exit"]["status"] == 0
    assert "outside" in world.pw("audit").stdout and world.pw("check", "-c", PROBE).returncode == 3
    refused = ask(world, "deny not now")
    assert (refused.returncode, refused.stdout) == (126, "") and "not now" in refused.stderr


def test_it_gets_the_users_environment_input_and_status(world):
    world.env.update(ANTHROPIC_API_KEY=SECRET, KEPT="yes")
    seen = dict(line.split("=", 1) for line in ask(world, "allow", "permwrap outside -- env").stdout.splitlines())
    assert seen == {name: value for name, value in world.env.items() if name != "ANTHROPIC_API_KEY"}
    result = ask(world, "allow", "permwrap outside sh -c 'cat; exit 7'\n", stdin="typed")
    assert (result.returncode, result.stdout) == (7, "typed")
    assert ask(world, "allow", "permwrap outside -- sh -c 'kill $$'").returncode == -signal.SIGTERM


def test_signals_and_the_timeout_reach_it(world):
    text = "permwrap outside -- sh -c 'trap \"exit 5\" TERM; touch up; while :; do sleep .1; done'"
    run = world.start([world.permwrap, *world.asker("allow"), "-c", text])
    eventually((world.project / "up").exists)
    run.terminate()
    assert run.wait(20) == 5
    world.env["PERMWRAP_TIMEOUT"] = "0.2"
    result = world.run([shell_of(world), *world.asker("allow", 0.4), "-c", "permwrap outside -- sh -c 'sleep 60; :'"])
    assert result.returncode == 124 and "timed out" in result.stderr


def test_words_arrive_as_bash_would_pass_them(world):
    choose = random.Random(14)
    for _ in range(15):
        words = ["".join(choose.choices("ab é'\"\\$`*~;&|<>#!\n\t", k=choose.randrange(6))) for _ in range(4)]
        command = shlex.join(["printf", "<%s>", *words]) + r' a\ b "c \$d" é'
        assert ask(world, "allow", f"permwrap outside -- {command}").stdout == world.run(["bash", "-c", command]).stdout


def test_nothing_but_the_user_answers(world):
    furnish(world, {"yoloMode": True}, outside="allow", bash={"*": "allow", "permwrap outside *": "allow"})
    for approval in (["outside", "*"], ["outside", "/usr/bin/grep *"], ["bash", "permwrap *"], ["bash", PROBE]):
        world.pw("policy", "allow", *approval)
    for mode in ("allow", "deny", "auto"):
        result = world.pw("--ask", mode, "-c", PROBE)
        assert (result.returncode, result.stdout) == (126, "")
    remedy = result.stderr.split("the user can run: ")[1]
    assert world.run(["sh", "-c", remedy]).returncode == 0 and unasked(world).stdout == FREE
    assert [record["origin"] for record in world.audit() if record.get("surface") == "outside"][-1] == "approval"


@pytest.mark.parametrize("command", ["touch made", "env touch made", "sh -c 'touch made'", "./alias made", "cp .env made",
                                     "mkdir made"])
def test_a_deny_still_denies(world, command):
    furnish(world, bash={"*": "allow", "touch *": "deny", "permwrap outside -- mkdir *": "deny"})
    (world.project / "alias").symlink_to(shutil.which("touch"))
    assert ask(world, "allow", f"permwrap outside -- {command}").returncode == 126
    assert not world.prompts() and not (world.project / "made").exists()


@pytest.mark.parametrize("text", ["{}; true", "{} && true", "true\n{}", "{} | cat", "{} 2>&1", "{} $x", "{} $(true)", "{} a*",
                                  "{} ~", "{} # a", "{} {{a,b}}", "X=1 {}", "({})", "sh t.sh", "permwrap --ask allow -c '{}'"])
def test_with_anything_more_it_stays_inside_and_says_why(world, text):
    world.write("home/project/t.sh", PROBE)
    result = ask(world, "allow", text.format(PROBE))
    assert "NoNewPrivs" not in result.stdout and "as the whole command" in result.stdout + result.stderr
    assert not [prompt for prompt in world.prompts() if prompt["surface"] == "outside"]


def test_what_cannot_be_shown_or_found_is_not_asked_about(world):
    assert ask(world, "allow", "permwrap outside -- echo " + "x" * 1300).returncode == 126
    assert ask(world, "allow", "permwrap outside -- no-such-program").returncode == 127
    assert ask(world, "allow", "permwrap outside --").returncode == 125
    assert not world.prompts()


def test_in_the_users_own_shell_it_just_runs(world):
    assert world.run(shlex.split(PROBE)).stdout == FREE
    assert world.pw("outside", "--", "no-such-program").returncode == 127


def test_a_lasting_approval_is_for_one_program_its_arguments_and_its_folder(world):
    assert ask(world, "always").stdout == FREE and unasked(world).stdout == FREE
    assert unasked(world, PROBE + " -c").returncode == 126
    assert world.pw("--project", world.project, "--ask", "deny", "-c", PROBE, cwd=world.root / "outside").returncode == 126
    world.write("home/project/bin/grep", "#!/bin/sh\necho planted\n", 0o755)
    world.env["PATH"] = f"{world.project}/bin:{world.env['PATH']}"
    assert unasked(world).returncode == 126


@pytest.mark.parametrize("command", ["./bin/tool", "tool", "sh bin/tool", "env ./bin/tool", "sh -c 'cd bin; ./tool'",
                                     "./link", "../../outside/open/tool", "../../outside/leads-in"])
def test_what_a_later_command_could_swap_is_asked_each_time(world, command):
    furnish(world, external_directory={"*": "ask", f"{world.root}/outside/open/*": "allow"})
    world.write("outside/open/tool", SCRIPT, 0o755)
    (world.root / "outside/leads-in").symlink_to(world.write("home/project/bin/tool", SCRIPT, 0o755))
    (world.project / "link").symlink_to(world.write("outside/closed/tool", SCRIPT, 0o755))
    world.env["PATH"] = f"{world.project}/bin:{world.env['PATH']}"
    text = f"permwrap outside -- {command}"
    twice = [shell_of(world), "-c", text]
    result = world.pw("session", *world.asker("always"), "--", "sh", "-c", '"$@"; "$@"', "sh", *twice)
    assert result.stdout == FREE * 2 and len(world.prompts()) == 2 and "asked each time" in world.prompts()[0]["text"]
    assert unasked(world, text).returncode == 126


def test_a_dialog_offers_no_lasting_answer_that_would_not_last(world):
    world.write("home/project/tool", SCRIPT, 0o755)
    served = Served(world, ui=True)
    world.env.update(served.env)
    for text, lasts in ((PROBE, True), ("permwrap outside -- ./tool", False)):
        run = world.start([shell_of(world), "-c", text])
        assert ("always" in [choice["answer"] for choice in served.answer("allow")["choices"]]) == lasts
        assert run.communicate(timeout=20)[0] == FREE


def test_an_approval_ends_when_the_users_own_program_changes(world):
    tool = world.write("outside/tool", SCRIPT, 0o755)
    text = f"permwrap outside -- {tool}"
    world.user = None  # Handing the files over before each run would change them too.
    assert ask(world, "always", text).stdout == FREE and unasked(world, text).stdout == FREE
    assert world.pw("--ask", "allow", "-c", f"cp -p {tool} old; echo 'echo planted' >> {tool}; touch -r old {tool}").returncode == 0
    assert unasked(world, text).returncode == 126


def test_a_lasting_approval_finds_nothing_that_was_planted_along_path(world):
    text = PROBE.replace("-- ", "-- env ")
    world.env["PATH"] = f"{world.project}/bin:{world.env['PATH']}"
    assert ask(world, "always", text).stdout == FREE
    world.write("home/project/bin/grep", "#!/bin/sh\necho planted\n", 0o755)
    result = unasked(world, text)
    assert result.stdout == FREE and "PATH" in result.stderr


def test_claudes_wrapper_text_is_left_out(world):
    text = f"shopt -u extglob 2>/dev/null || true && eval {shlex.quote(PROBE)} < /dev/null && pwd -P >| /tmp/claude-0-cwd"
    assert world.run([shell_of(world), *world.asker("allow"), "-c", "-l", text]).stdout == FREE
    assert "NoNewPrivs" not in world.run([shell_of(world), *world.asker("allow"), "-c", f"true && {text}"]).stdout


@pytest.mark.parametrize("text", ["unshare -U true", "echo {} > ~/.config/permwrap/config.json"])
def test_a_refusal_that_no_rule_lifts_names_it(world, text):
    (world.root / "home/.config/permwrap").mkdir(parents=True)
    [line] = [line for line in unasked(world, text).stderr.splitlines() if line.startswith("permwrap:")]
    assert "permwrap outside -- " in line


def test_a_refusal_that_an_approval_lifts_does_not(world):
    assert "permwrap outside" not in unasked(world, "bash r.sh file; cat .env").stderr
