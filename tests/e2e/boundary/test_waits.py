"""A call that waits for a peer ends as it does without permwrap when a signal, a jump or a cancellation disturbs it."""

import pytest

from kinds import MODES, add_tool, furnish, wrapper

READS = ("read", "fopen", "freopen-read")
WRITES = ("write", "freopen-write")
DISTURBANCES = ("interrupt", "interrupt-among-threads", "restart", "jump", "cancel", "kill")


def expected(call, disturbance):
    if disturbance.startswith("interrupt"):
        return "Interrupted system call\n"
    if disturbance == "restart":
        return "done\n"
    if call in READS:
        return "No such device or address\n"  # what a writer is told that finds no reader
    return "0\n" if call in WRITES and disturbance == "kill" else ""


@pytest.mark.parametrize("mode", ["bare", *MODES])
@pytest.mark.parametrize("call", [*READS, *WRITES, "connect", "send"])
def test_a_disturbed_wait_ends_as_usual(world, call, mode):
    furnish(world)
    add_tool(world, "waits")
    prefix = [] if mode == "bare" else [*wrapper(world, mode), "--"]
    for disturbance in DISTURBANCES:
        result = world.run([*prefix, "./waits", call, disturbance])
        assert (result.returncode, result.stdout, result.stderr) == (0, expected(call, disturbance), ""), disturbance
        (world.project / "peer").unlink()
