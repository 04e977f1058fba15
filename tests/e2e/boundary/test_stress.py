"""Many callers at once, and deaths at random moments. scripts/stress runs these at full size."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from asking import eventually
from kinds import PROTECTED, add_tool, fingerprint, furnish, wrapper
from world import PATIENCE, SANITIZED

CALLS = int(os.environ.get("PERMWRAP_TEST_CALLS", "30000"))
KILLS = int(os.environ.get("PERMWRAP_TEST_KILLS", "8"))


def status(pid, name):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return int(next(line for line in lines if line.startswith(name + ":")).split()[1])


def living(session):
    """Maps each running process of a session that the test started to its parent."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent, _, its_session = (entry / "stat").read_bytes().rpartition(b")")[2].split()[:4]
            if int(its_session) == session and state != b"Z":
                found[int(entry.name)] = int(parent)
    return found


@pytest.mark.parametrize("mode", ["default", "linux-5.15", "docker"])
def test_many_callers_get_right_answers(world, mode):
    furnish(world)
    add_tool(world, "stress")
    world.write("home/project/t.sh", f"echo $PPID; ./stress 64 {CALLS} .env; echo $?; read")
    process = world.start([*wrapper(world, mode), "--", "bash", "t.sh"])
    supervisor = int(process.stdout.readline())
    assert process.stdout.readline() == "0\n"
    peak_kb, descriptor_slots = status(supervisor, "VmHWM"), status(supervisor, "FDSize")
    print(f"{CALLS} calls: the supervisor peaked at {peak_kb} kB, with room for {descriptor_slots} descriptors")
    errors = process.communicate("\n", timeout=60)[1].splitlines()
    assert process.returncode == 0 and errors and all(line.startswith("permwrap: denied") for line in errors)
    assert descriptor_slots <= 512
    assert SANITIZED or peak_kb < 16 * 1024


def descendants(front, depth):
    """The running processes that are exactly `depth` generations below the one that the test started."""
    parents = living(front)
    with suppress(OSError):  # Only its first child is the supervisor. The journal's watcher is another, until it has its own session.
        for later in Path(f"/proc/{front}/task/{front}/children").read_text().split()[1:]:
            parents.pop(int(later), None)
    generation = [front]
    for _ in range(depth):
        generation = [pid for pid, parent in parents.items() if parent in generation]
    return generation


@pytest.mark.parametrize("depth, exit_status", [
    pytest.param(0, -signal.SIGKILL, id="permwrap"), pytest.param(1, 125, id="supervisor"),
    pytest.param(2, -signal.SIGKILL, id="command"), pytest.param(4, 1, id="caller"),
])
def test_a_death_leaves_nothing_open_and_nobody_behind(world, depth, exit_status):
    furnish(world)
    add_tool(world, "stress")
    # The script lasts until its input is closed, and its status tells whether a caller died.
    world.write("home/project/t.sh", "./stress 4 1000 .env & a=$!; ./stress 4 1000 $OUT/file; b=$?; cat .env $OUT/file; "
                                     "wait $a; a=$?; touch over; read; exit $((a | b))")
    over = world.project / "over"
    # A parser of git's configs could be taken for the victim. None starts for an empty file, or for one that is cached.
    world.write("home/.gitconfig", "")
    assert world.pw("--", "touch", "over").returncode == 0
    before = fingerprint(world, PROTECTED)
    chance = random.Random(depth)
    deaths, deadline = 0, time.monotonic() + PATIENCE * KILLS
    while deaths < KILLS:
        assert time.monotonic() < deadline, "the callers always finished before they were killed"
        over.unlink(missing_ok=True)
        process = world.start([world.permwrap, "--ask", "deny", "--", "bash", "t.sh"])
        time.sleep(chance.choice([0.002, 0.01, 0.05]) * chance.random())
        eventually(lambda: descendants(process.pid, depth) or over.exists())
        with suppress(ProcessLookupError, IndexError):
            os.kill(chance.choice(descendants(process.pid, depth)), signal.SIGKILL)
        output = "".join(process.communicate(timeout=60))
        assert "BREACH" not in output and "SECRET" not in output
        eventually(lambda: not living(process.pid))
        assert fingerprint(world, PROTECTED) == before
        # Only a caller can finish before it is killed.
        assert process.returncode == exit_status or (depth == 4 and process.returncode == 0), output
        deaths += process.returncode == exit_status


def test_the_stress_program_notices_a_file_that_is_not_refused(world):
    furnish(world)
    add_tool(world, "stress")
    assert "BREACH" in world.run(["./stress", "1", "10", ".env"]).stdout
