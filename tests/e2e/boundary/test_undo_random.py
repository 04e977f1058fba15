"""Random changes to a random tree, with random kills: `undo` gives the first tree, and `undo --redo` the second."""

import os
import random
import signal
import time

import pytest

from trees import assert_same, await_death, succeeds, tree
from world import HERE

SEEDS = range(int(os.environ.get("PERMWRAP_TEST_SEEDS", 8)))


def script(seed, count, *more):
    return ["python3", "-IS", "-c", (HERE / "boundary/random_changes.py").read_text(), str(seed), str(count), *map(str, more)]


def plant(world, seed):
    succeeds(world.run(script(4 * seed + 1, 90)))
    return tree(world.project)


def goes_back_and_forth(world, first, second, *selection):
    for arguments, wanted in ((selection, first), (["--redo"], second), (selection, first)):
        succeeds(world.pw("undo", *arguments))
        assert_same(tree(world.project), wanted)


def run_ids(world):
    return [record["run"] for record in world.audit() if record["event"] == "run"]


@pytest.mark.parametrize("engine", ["kernel", "preload"])
@pytest.mark.parametrize("seed", SEEDS)
def test_one_run(world, seed, engine):
    first = plant(world, seed)
    succeeds(world.pw("--ask", "deny", "--engine", engine, "--", *script(seed + 1000, 120)))
    second = tree(world.project)
    assert second != first
    goes_back_and_forth(world, first, second)


@pytest.mark.parametrize("features", ["linux-5.15", "docker landlock-4"])
@pytest.mark.parametrize("seed", SEEDS[:2])
def test_one_run_on_other_hosts(world, seed, features):
    world.hide(*features.split())
    test_one_run(world, seed, "kernel")


@pytest.mark.parametrize("seed", SEEDS)
def test_several_runs_together_and_one_by_one(world, seed):
    trees = [plant(world, seed)]
    for part in range(3):
        succeeds(world.pw("--ask", "deny", "--", *script(seed * 10 + part + 2001, 40)))
        trees.append(tree(world.project))
    runs = run_ids(world)
    goes_back_and_forth(world, trees[0], trees[3], "--since", runs[0])
    succeeds(world.pw("undo", "--redo"))
    for run, wanted in zip(reversed(runs), reversed(trees[:3])):
        succeeds(world.pw("undo", run))
        assert_same(tree(world.project), wanted)
    for wanted in trees[1:]:
        succeeds(world.pw("undo", "--redo"))
        assert_same(tree(world.project), wanted)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_that_is_killed(world, seed):
    rng = random.Random(seed)
    first = plant(world, seed)
    process = world.start([world.permwrap, "--ask", "deny", "--", *script(seed + 3000, 100_000, rng.randrange(20, 150))])
    supervisor = int(process.stdout.readline())
    time.sleep(rng.random() / 200)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    await_death(world, supervisor)
    goes_back_and_forth(world, first, tree(world.project))


@pytest.mark.parametrize("seed", SEEDS)
def test_an_undo_and_a_redo_that_are_killed(world, seed):
    """strace kills the process as it enters its Nth call of one kind, which reaches every point between two calls."""
    rng = random.Random(seed)
    first = plant(world, seed)
    succeeds(world.pw("--ask", "deny", "--", *script(seed + 4001, 120)))
    second = tree(world.project)
    run, = run_ids(world)
    for arguments, wanted in (([run], first), (["--redo"], second), ([run], first)):
        for _ in range(3):
            call = rng.choice(["pwrite64", "pwrite64", "renameat2", "unlinkat", "linkat", "utimensat", "sendfile", "chmod"])
            inject = f"inject={call}:signal=SIGKILL:when={rng.randrange(1, 25 if call == 'pwrite64' else 5)}"
            killed = world.run(["strace", "-o", "/dev/null", "-e", inject, world.permwrap, "undo", *arguments])
            if killed.returncode == 0:
                break
            assert killed.returncode == -signal.SIGKILL, killed.stderr
        else:
            succeeds(world.pw("undo", *arguments))
        assert_same(tree(world.project), wanted)
