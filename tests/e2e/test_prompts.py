"""A run's prompts, answered by an asker or by --ask."""

import pytest

from asking import SECRET, eventually, furnish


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
    furnish(world, {"promptTimeoutMs": 1500})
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
    process.communicate("\n", timeout=10)
    stat = world.root / f"/proc/{pid}/stat"
    eventually(lambda: not stat.exists() or " Z " in stat.read_text())
