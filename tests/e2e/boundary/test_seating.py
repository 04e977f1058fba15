"""A caller that is tethered to one CPU cannot tell, and nothing that it starts stays there."""

import os
import time
from pathlib import Path

import pytest

from kinds import add_tool, furnish, wrapper

USUAL = os.sched_getaffinity(0)
MODES = ["default", "linux-5.15", "docker"]
pytestmark = pytest.mark.skipif(len(USUAL) < 2 or not os.path.exists("/proc/sys/kernel/ns_last_pid"),
                                reason="nothing is tethered on this host")


def start(world, check, rounds, mode="default", program="bursts"):
    furnish(world, secrets=False)
    add_tool(world, program)
    process = world.start([*wrapper(world, mode), "--", f"./{program}", check, rounds])
    return process, int(process.stdout.readline())


def soon(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True


def threads_below(pid):
    for task in Path(f"/proc/{pid}/task").iterdir():
        yield int(task.name)
        for child in (task / "children").read_text().split():
            yield from threads_below(child)


def test_a_lone_caller_is_tethered(world):
    _, pid = start(world, "forever", 1)
    assert soon(lambda: len(os.sched_getaffinity(pid)) == 1)


def test_no_shortcuts_tethers_nothing(world):
    _, pid = start(world, "forever", 1, "no-shortcuts")
    assert not soon(lambda: os.sched_getaffinity(pid) != USUAL, 0.3)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("check, rounds", [("ask", 300), ("status", 300), ("child", 200), ("thread", 300), ("exec", 100),
                                           ("choice", 10)])
def test_a_program_sees_only_its_own_cpus(world, check, rounds, mode):
    process, _ = start(world, check, rounds, mode)
    assert process.stdout.readline() == "0 failures\n"


@pytest.mark.parametrize("mode", MODES)
def test_a_signal_does_not_fail_the_question(world, mode):
    process, _ = start(world, "signals", 100, mode, "bursts_dynamic")
    assert process.stdout.readline() == "0 failures\n"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rounds", [1, 100])
def test_every_thread_of_a_quiet_run_gets_its_cpus_back(world, rounds, mode):
    process, pid = start(world, "idlers", rounds, mode)
    assert process.stdout.readline() == "0 failures\n"
    assert len(list(threads_below(pid))) == 2 * rounds + 1
    assert soon(lambda: all(os.sched_getaffinity(tid) == USUAL for tid in threads_below(process.pid)))


def test_cpus_that_are_given_from_outside_stay(world):
    _, pid = start(world, "forever", 1)

    def stays_on_another_cpu():
        # The very CPU that it is tethered to could not be told from the tether.
        others = USUAL - os.sched_getaffinity(pid)
        if not others:
            return False
        chosen = {min(others)}
        os.sched_setaffinity(pid, chosen)
        return not soon(lambda: os.sched_getaffinity(pid) != chosen, 0.2)

    assert soon(stays_on_another_cpu)


def test_a_prompt_and_its_asker_are_not_pinned(world):
    furnish(world)
    asker = world.write("asker", f"#!/bin/sh\nnproc > {world.root}/cpus; echo deny\n", 0o755)
    world.write("home/project/t.sh", "for i in $(seq 200); do : < a.txt; done; cat $OUT/file")
    world.pw("--asker", asker, "--", "bash", "t.sh")
    assert (world.root / "cpus").read_text() == f"{len(USUAL)}\n"
