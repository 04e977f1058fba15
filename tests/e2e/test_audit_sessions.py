"""The audit by agent session: on logs that the tests write, on real runs, and with the five real agents."""

import json
import random
import re

import pytest

from driving import drive, file_call, needs_agents, shell_call
from test_audit_views import HOSTILE, LOG, browse, line, needs_chromium, records, start, utc  # noqa: F401
from test_real_agents import offline  # noqa: F401
from world import GLOBAL

ASK = {"action": "ask", "surface": "external_directory", "pattern": "*", "origin": "starter", "access": "read"}
WRAPPER = "source snapshot.sh && eval 'make test' && pwd -P"
SHOWN = """\
claude, session s1  2027-01-02 11:00:00 to 11:00:00
2 commands (1 failed), 3 prompts, 3 refusals
hosts: model.test:443, new.test:443
  11:00:00  agent   claude itself, with its file tools
                      host     model.test:443
  11:00:00  ls      $ ls
  11:00:00  make    $ make test  exit 2 after 5 ms
                      token    new.test:443  (GH_TOKEN)
                      asked    connect new.test:443  (allowed for the session)
                      asked    read /srv/a  (allowed once)
                      external read /opt/b
                      refused  read ~/key  (denied at a prompt)
                      refused  git push  (bash "git push *", global)
  11:00:00  mcp     $ server  (not the model's command)  no exit recorded
                      refused  read /srv/c  (there was nobody to ask)
  folded: 2 programs that claude ran for itself (git, rg), 3 harmless probes  (permwrap audit --session s1 --tree)

run typed  2027-01-02 11:00:00  no exit recorded
$ vi
"""


def begin(world, run, text, session="s1", role="command", agent="claude", **fields):
    """With its fields in the order of the real log."""
    project = str(world.project)
    return line(run, "run", version=1, project=project, session=session, role=role, agent=agent, cwd=project, value=text, **fields)


def prompted(event, value, answer, **fields):
    return "".join(line("make", kind, pid=3, value=value, answer=answer, **{**ASK, **fields}) for kind in ("prompt", event))


def a_session(world):
    return "".join([
        begin(world, "agent", "claude", role="agent", argv=["claude"]),
        line("agent", "network", value="model.test:443", access="connect", action="allow", surface="network"),
        line("agent", "network", value="telemetry.test:443", **{**ASK, "access": "connect"}, answer="quiet"),
        begin(world, "git", "git status", role="helper", argv=["/usr/bin/git", "status"]), line("git", "exit", status=1),
        begin(world, "ls", "ls"), start(world, "typed", "vi"), line("ls", "exit", status=0),
        begin(world, "rg", "rg --files", role="helper", argv=["rg", "--files"]),
        line("rg", "file", value="/p/.env", access="read", action="deny", surface="path", probe=True),
        begin(world, "make", "make test"),
        line("make", "exec", pid=2, argv=["bash", "-c", WRAPPER]), line("make", "exec", pid=3, ppid=2, argv=["make", "test"]),
        line("make", "file", pid=3, value="/proc/1/environ", access="read", action="deny", surface="system"),
        prompted("file", f"{world.root}/home/key", "deny"), prompted("network", "new.test:443", "session", access="connect"),
        line("make", "secret", value="new.test:443", reason="GH_TOKEN"), prompted("file", "/srv/a", "allow"),
        line("make", "file", pid=3, value="/opt/b", **{**ASK, "action": "allow"}),
        line("make", "exec", pid=4, ppid=3, argv=["git", "push"], action="deny", surface="bash", pattern="git push *", origin="global"),
        line("make", "exit", status=2, duration_ms=5),
        begin(world, "mcp", "server", role="helper", argv=["server"]), line("mcp", "file", value="/srv/c", answer="nobody", **ASK),
        line("agent", "exit", status=0)])


@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_session_at_a_glance(world, sort_keys):
    world.write(LOG, "".join(json.dumps(json.loads(text), sort_keys=sort_keys, separators=(",", ":")) + "\n"
                             for text in a_session(world).splitlines()))
    for options in ([], ["--since", "2027-01-02"]):
        assert world.pw("audit", *options).stdout == SHOWN
    assert world.pw("audit", "--session", "s").stdout == SHOWN.split("\nrun ")[0]


def test_what_is_folded_can_be_reached(world):
    world.write(LOG, a_session(world))
    trees = world.pw("audit", "--tree").stdout
    assert "$ git status" in trees and "bash -c …\n│  └─ make test" in trees and "folded: 1 harmless probe" in trees
    assert "snapshot" not in trees and "/proc" not in trees and "snapshot" in world.pw("audit", "--run", "make").stdout
    for options in (["--run", "make"], ["--session", "s1", "--tree"], ["--action", "refused"], ["--path", "/proc"]):
        assert "[probe] read /proc/1/environ" in world.pw("audit", *options).stdout
    assert {record["run"] for record in records(world, "--session", "s1")} == {"agent", "git", "ls", "rg", "make", "mcp"}
    summary = records(world, "--summary")[0]
    assert (summary["refusals"]["total"], summary["probes"]["total"]) == (3, 3)
    assert world.pw("audit", "--session", "absent").returncode == 1


def test_a_long_session_keeps_its_eventful_and_its_newest_commands(world):
    refusals = [line("r3", "file", value=f"/x{i}", action="deny") for i in range(8)]
    world.write(LOG, "".join([*(begin(world, f"r{i}", f"job-{i}") for i in range(100)), *refusals]))
    shown = world.pw("audit").stdout
    assert re.findall(r"job-(\d+)", shown) == ["3", *map(str, range(80, 100))]
    assert "100 commands, 8 refusals" in shown and "… and 3 more" in shown and "79 earlier commands" in shown
    whole = world.pw("audit", "--session", "s1").stdout
    assert whole.count("job-") == 100 and whole.count("refused") == 8


@pytest.mark.parametrize("seed", range(8))
def test_the_newest_sessions_are_whole_however_they_interleave(world, seed):
    chance = random.Random(seed)
    lines, members = [], {}
    for number in range(120):
        run, name = f"r{number}", chance.choice([None, *(f"s{number // 10 + ahead}." for ahead in range(4))])
        role = "agent" if name not in members and chance.random() < 0.5 else "command"
        lines.append(begin(world, run, f"job-{number}", name, role) if name else start(world, run, f"job-{number}"))
        members[name or run] = members.pop(name, []) + [number] * (not name or role == "command")
    world.write(LOG + ".1", "".join(lines[:100]))
    world.write(LOG, "".join(lines[100:]))
    last = chance.randint(1, 12)
    shown = re.findall(r"job-(\d+)", world.pw("audit", "-n", str(last)).stdout)
    assert sorted(map(int, shown)) == sorted(sum(list(members.values())[-last:], []))


def test_a_session_whose_start_was_rotated_away_keeps_its_agent(world):
    world.write(LOG, line("a", "network", version=1, project=str(world.project), session="s1", role="agent", agent="pi",
                          value="model.test:443", access="connect", action="allow") + begin(world, "b", "ls", agent=None))
    assert re.match(r"pi, session s1.*\n1 command\nhosts: model.test:443\n", world.pw("audit").stdout)


def test_the_log_and_the_journal_agree_on_the_session(world):
    world.write(GLOBAL, {"permission": {"*": "allow"}})
    world.write("agent.py", "import os, subprocess, sys\nos.environ['AGENT'] = str(os.getpid())\n"
                            "for text in sys.argv[1:]: subprocess.run([os.environ['SHELL'], '-c', text])")
    world.env["SHELL"] = f"{world.permwrap}-bash"
    world.run(["python3", world.root / "agent.py", "touch a", "cat /proc/$AGENT/environ"])
    world.pw("session", "--unconfined", "--", "python3", world.root / "agent.py", "touch b", "mkdir d; touch d/{1..9}")
    world.pw("-c", "true")
    first, second, typed = world.pw("audit").stdout.split("\n\n")
    assert "2 commands (1 failed)\nfiles: 1 added: a\n" in first and "1 harmless probe" in first and "refus" not in first
    assert "2 commands\nfiles: 10 added: b, d/\n" in second and typed.startswith("run ")
    assert [record["probe"] for record in world.audit() if record["event"] == "file"] == [True]
    undone = {json.loads(text)["run"] for text in world.pw("changes", "--session", "--json").stdout.splitlines()}
    assert {record["run"] for record in records(world, "--session", second.split()[2])} == undone


@needs_chromium
def test_the_page_shows_commands_and_opens_the_rest_on_demand(world):
    world.write(LOG, a_session(world) + begin(world, "x", HOSTILE, HOSTILE[-23:], agent=HOSTILE))
    first, red, images, opened, probes, found = browse(world, """
        const isRed = (e) => e.checkVisibility() && getComputedStyle(e).color === "rgb(196, 32, 43)";
        results.push(seen(), [...document.querySelectorAll("section *")].filter(isRed).map((e) => e.textContent), document.images.length);
        document.querySelector("#run-make summary").click();
        results.push(seen());
        tick("probe");
        results.push(seen());
        tick("probe");
        type("rg --files");
        results.push(seen());""")
    assert first.count("make test") == 1 and "git push" in first and not {"git status", "bash -c …"} & set(first)
    assert (red, images) == (["3 refusals", "refused", "refused", "refused"], 0)
    assert "bash -c …" in opened and "read /proc/1/environ" not in opened
    assert {"read /proc/1/environ", "read /p/.env"} <= set(probes) and found == ["rg --files"]


@needs_agents
@pytest.mark.parametrize("confined", [True, False], ids=["confined", "set-up"])
@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode", "pi"])
def test_a_real_agents_work_is_one_session_of_the_models_commands(world, agent, confined):
    world.run(["git", "init", "-q", "."])
    world.env["SHELL"] = "/bin/bash"
    commands = ["ps ax >/dev/null", "touch made"]
    calls = [*(shell_call(agent, text) for text in commands), file_call(agent, world.project / "my.env", "a\n")]
    drive(world, agent, calls, confined=confined)
    shown = world.pw("audit").stdout
    assert shown.startswith(f"{agent}, session ") and "\n\n" not in shown, shown
    assert re.findall(r"  \$ (.*)", shown) == commands and "files    1 added: made\n" in shown, shown
    assert re.findall(r"refused  (.*)", shown) == ["write ~/project/my.env  (denied at a prompt)"], shown
    assert {record["agent"] for record in world.audit() if "agent" in record} == {agent}


def test_a_files_line_names_the_users_files_and_not_gits(world):
    world.write(GLOBAL, {"permission": {"*": "allow"}})
    world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n")
    world.run(["sh", "-c", "git init -q -b main; git init -q --bare ~/r.git; echo a > a.c; echo b > b.c; git add .; git commit -qm one"])
    expected = {"echo x >> a.c; rm b.c; mkdir d; touch d/e; git commit -qam two":
                "1 added: d/e; 1 modified: a.c; 1 removed: b.c; git's own files",
                "git tag v1": "only git's own files",
                "touch .git/hooks/pre-commit": "1 added: .git/hooks/pre-commit",
                "git push -q ~/r.git main": "8 added: ~/r.git/",
                "mkdir ~/notes; touch ~/notes/{1..9}": "9 added: ~/notes/",
                "touch {1..9}": "9 added: 1, 2, 3, 4, …  (undone)"}
    for text in expected:
        assert world.pw(*world.asker("allow"), "-c", text).returncode == 0
    assert world.pw("undo").returncode == 0
    assert re.findall(r"files: (.*)  \(permwrap changes", world.pw("audit").stdout) == list(expected.values())


def test_paths_in_one_folder_share_a_line_and_a_refused_command_is_not_run(world):
    home = world.root / "home"
    used = [line("make", "file", pid=3, value=str(path), answer="remembered", **ASK)
            for path in (home / "r/b", home / "r/c/d", home / "e", home / "f")]
    world.write(LOG, "".join([
        begin(world, "make", "make"), prompted("file", f"{home}/r/a", "allow"), *used, line("make", "exit", status=0),
        begin(world, "read", f"tool Read: {home}/key", role="tool"), line("read", "file", value=f"{home}/key", answer="deny", **ASK),
        begin(world, "cat", "cat ~/key"), line("cat", "file", value=f"{home}/key", answer="deny", **ASK), line("cat", "exit", status=126)]))
    assert [text.split("  ", 3)[3].strip() for text in world.pw("audit").stdout.splitlines()[2:]] == [
        "$ make", "asked    read ~/r/a  (allowed once; 2 more in its folder)", "external read ~/e  (approved earlier)",
        "external read ~/f  (approved earlier)", "tool Read: ~/key", "refused  read ~/key  (denied at a prompt)",
        "$ cat ~/key  not run", "refused  read ~/key  (denied at a prompt)"]


def test_the_summary_lists_the_models_commands_and_only_counts_the_agents_own(world):
    world.write(LOG, "".join([begin(world, "a", "git status", role="helper"), line("a", "exec", pid=1, argv=["git", "status"]),
                              begin(world, "b", "make"), line("b", "exec", pid=2, argv=["make"])]))
    shown = world.pw("audit", "--summary").stdout
    assert "Programs: 2 " in shown and shown.endswith("Most used commands\n       1  make\n")
