"""Endless lines, removed folders, a full /tmp, names that are not UTF-8 and unusual stream modes."""

import errno
import json
import os
import shutil

import pytest

from asking import SECRET, Served, furnish

ENDLESS = "tr '\\0' x < /dev/zero"
ENGINES = ["kernel", "preload"]


@pytest.mark.parametrize("command, status", [("serve", 125), ("check --batch", 2), ("hook claude", 2)])
def test_an_endless_line_is_refused(world, command, status):
    result = world.run(["sh", "-c", f"{ENDLESS} | {world.permwrap} {command}"])
    assert result.returncode == status and "longer than 64 MiB" in result.stderr


@pytest.mark.parametrize("command", ["serve", "check --batch"])
def test_every_line_gets_one_answer_and_a_read_error_is_no_end(world, command):
    call = {"type": "tool_call", "id": 1, "tool": "write", "input": {"path": "a", "content": "x" * (1 << 20)}}
    answers = world.pw(*command.split(), stdin=f"\0x\n\r\n{json.dumps(call)}").stdout.splitlines()
    assert len(answers) == 2 and "allow" in answers[1] and "false" not in answers[1]
    result = world.run(["sh", "-c", f"{world.permwrap} {command} < ."])
    assert result.returncode != 0 and "cannot read the input" in result.stderr


def test_an_endless_answer_refuses(world):
    furnish(world)
    result = world.pw("--asker", world.write("asker", f"#!/bin/sh\n{ENDLESS}\n", 0o755), "--", "sh", "r.sh", "file")
    assert SECRET not in result.stdout and "the asker sent a line longer than 64 MiB" in result.stderr


def test_a_session_drops_an_endless_request_and_goes_on(world):
    served = Served(world)
    flood = ("import socket, sys\ns = socket.socket(socket.AF_UNIX)\ns.connect(sys.argv[1])\n"
             "try:\n    while True: s.sendall(b'x' * 65536)\nexcept OSError: print(s.recv(999))")
    assert "longer than 64 MiB" in world.run(["python3", "-c", flood, served.env["PERMWRAP_SESSION"]]).stdout
    assert served.request("reload")["allow"]


def test_an_endless_line_in_the_log_is_skipped(world):
    world.pw("-c", "echo first")
    with open(world.root / "home/.local/state/permwrap/audit.jsonl", "a") as log:
        log.write("x" * (20 << 20))
    world.pw("-c", "echo second")
    result = world.pw("audit")
    assert "echo first" in result.stdout and "echo second" in result.stdout and "skipped" in result.stderr


def in_removed(world, script):
    return world.run(["bash", "-c", f"P={world.permwrap}; mkdir gone; cd gone; rmdir ../gone; {script}"])


@pytest.mark.parametrize("project", ["", "--project ..", "--project .", "--project ~/project"])
@pytest.mark.parametrize("script, output", [
    ("$P {} -c 'echo ok; /bin/echo ok'", "ok\nok\n"),
    ("$P {} --engine preload -c '/bin/echo ok'", "ok\n"),
    ("$P {0} -- sort /dev/null; $P audit {0}", "sort /dev/null"),
    ("$P check {} --read a", "allow"),
    ("$P policy lint {}", "No problems"),
    ("""echo '{{"tool_name": "Read", "tool_input": {{"file_path": "a"}}}}' | $P hook {} claude""", "{}"),
    ("""$P session {} -- sh -c '"$SHELL" -c "/bin/echo ok"'""", "ok\n"),
    ("""echo '{{"type": "session_start"}}' | $P serve {}""", '"allow":true'),
])
def test_a_removed_working_directory_stops_nothing(world, project, script, output):
    result = in_removed(world, script.format(project))
    assert result.returncode == 0 and output in result.stdout, result


def test_rules_hold_from_a_removed_working_directory(world):
    furnish(world)
    world.write("home/project/t.sh", "cat ../.env ../../../outside/file ../a.txt")
    assert in_removed(world, "$P --project .. --ask deny -- sh ../t.sh").stdout == "plain\n"
    assert SECRET not in in_removed(world, """$P --ask deny -- perl -e 'open F, "../.env"; print <F>'""").stdout


def test_a_session_outlasts_its_project_but_a_mistyped_one_is_an_error(world):
    script = 'cd /; rmdir ~/project; "$SHELL" -c "/bin/echo ok"'
    assert "not a directory" in world.pw("--project", "nowhere", "-c", "true").stderr
    assert world.pw("session", "--project", ".", "--", "sh", "-c", script).stdout == "ok\n"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("cause, used_before", [(errno.ENOSPC, False), (errno.ENOSPC, True), (errno.EROFS, False), (errno.EDQUOT, False)])
def test_a_full_tmp_stops_nothing(world, engine, cause, used_before):
    if used_before:
        world.pw("-c", "true")
    library = shutil.copy(world.tools / "libfull_tmp.so", world.project)
    world.launcher = ["env", f"LD_PRELOAD={library}", f"FULL_TMP_ERRNO={cause}", "ASAN_OPTIONS=verify_asan_link_order=0"]
    result = world.pw("--engine", engine, "--ask", "deny", "-c", 'echo ok > "$TMPDIR/a"; cp "$TMPDIR/a" a; mv a b; cat b; echo "$TMPDIR"')
    text, folder = result.stdout.split()
    assert text == "ok" and folder.startswith("/tmp/") == (used_before and engine == "kernel"), result
    assert (world.root / "home/.local/state/permwrap/renames").exists()


def test_renames_work_with_a_log_and_no_state_folder(world):
    world.write("home/.local", "a file")
    assert world.pw("--log", world.root / "log", "-c", "echo ok > a; mv a b; cat b").stdout == "ok\n"


# The second spells out what the log shows for the first, and the third is what a Unicode program makes of it.
NAMES = [os.fsdecode(b"caf\xe9"), "caf\\xe9", "caf\ufffd", os.fsdecode(b"caf\xe8")]


def make_projects(world):
    furnish(world)
    return [world.write(f"home/{name}/r.sh", (world.project / "r.sh").read_text()).parent for name in NAMES]


def test_a_project_that_is_not_utf8_has_its_own_audit_approvals_and_trust(world):
    first, *others = make_projects(world)
    world.pw(*world.asker("always"), "--", "sh", "r.sh", "file", cwd=first)
    assert "r.sh file" in world.pw("audit", cwd=first).stdout and world.pw("audit", cwd=others[-1]).stdout == ""
    assert f"{world.root}/outside/*" in world.pw("audit", "suggest", cwd=first).stdout
    for project in [first, *others]:
        assert (SECRET in world.pw("--", "sh", "r.sh", "file", cwd=project).stdout) == (project == first)
        world.write(project / ".pi/extensions/pi-permission-system/config.json", {"permission": {"path": {"*.env": "allow"}}})
    assert world.pw("policy", "trust", cwd=first).returncode == 0
    assert [world.pw("check", "--read", ".env", cwd=project).returncode for project in [first, *others]] == [0, 1, 1, 1]


def test_an_approval_names_a_value_that_is_not_utf8_exactly(world):
    furnish(world)
    paths = [world.write(f"outside/{name}/a", SECRET) for name in NAMES]
    assert world.pw("policy", "allow", "external_directory_read", f"{paths[0].parent}/*").returncode == 0
    assert [world.pw("--", "cat", path).stdout for path in paths] == [SECRET, "", "", ""]
    assert "cat" in world.pw("audit", "--path", paths[0]).stdout
    assert json.loads(world.pw("policy", "show", "--json").stdout)["approvals"]


def test_a_session_keeps_names_that_are_not_utf8_apart(world):
    projects = make_projects(world)
    paths = [world.write(f"outside/{name}/a", SECRET) for name in NAMES]
    watch = world.start([world.permwrap, "watch", *world.asker("session")])
    watch.stdout.readline()
    for _ in range(2):
        for project, path in zip(projects, paths):
            assert SECRET in world.pw("--", "sh", "r.sh", "file", cwd=project).stdout
            assert world.pw("--", "cat", path).stdout == SECRET
    assert len(world.prompts()) == 2 * len(NAMES)


@pytest.mark.parametrize("options", [[], ["--project", "."]])
def test_a_project_that_is_not_utf8_passes_through_an_agent(world, options):
    world.project = make_projects(world)[0]
    world.write(world.project / "a", "ok")
    served = Served(world, *options)
    command = served.request("tool_call", tool="bash", input={"command": "cat a"})["input"]["command"]
    assert world.run(["bash", "-c", command]).stdout == "ok"
    world.env.update(served.env)
    assert world.pw("-c", "cat a").stdout == "ok"


@pytest.mark.parametrize("text", ["", "\n", "{}", "\ufeff{ }\r\n"])
def test_an_emptied_approvals_file_has_no_approvals(world, text):
    world.pw("policy", "allow", "external_directory_read", "/a")
    [stored] = (world.root / "home/.local/state/permwrap/approvals").iterdir()
    world.write(stored, text)
    assert world.pw("check", "--read", "/a").returncode == 3
    world.pw("policy", "allow", "external_directory_read", "/a")
    assert world.pw("check", "--read", "/a").returncode == 0


@pytest.mark.parametrize("engine", ENGINES)
def test_every_stream_mode_works_as_it_does_bare(world, engine):
    shutil.copy(world.tools / "stream_modes", world.project)
    letters = ["", "+", "b+", "x", "xx", "e", "m", "c", "bbbb+", "bbbbbb+", "+xe"]
    modes = [kind + extra + encoding for kind in "rwa" for extra in letters for encoding in ("", ",ccs=UTF-16LE")] + ["z", "w,ccs=NO"]
    bare = world.run(["./stream_modes", *modes]).stdout
    assert "w,ccs=UTF-16LE 0 0: wide 1, flags 1, cloexec 0, at 0, wrote 1, 68 00 69 00 0" in bare
    assert world.pw("--engine", engine, "--", "./stream_modes", *modes).stdout.splitlines() == bare.splitlines()
