"""Random sequences of file calls give the same results, errno values and final tree as they do bare."""

import os
import stat

import pytest

from kinds import MODES, add_tool, furnish, wrapper
from world import remove_tree

SEEDS = int(os.environ.get("PERMWRAP_TEST_SEEDS", "6"))
CALLS = 2000
SET_TIMES_END = 1_100_000_000  # A later time is the clock's, which differs between runs.


def snapshot(path):
    info = path.lstat()
    if not path.is_symlink():
        path.chmod(0o700)
    if stat.S_ISDIR(info.st_mode):
        content = {child.name: snapshot(child) for child in sorted(path.iterdir())}
    else:
        content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
    attributes = {name: os.getxattr(path, name, follow_symlinks=False) for name in os.listxattr(path, follow_symlinks=False)}
    return (oct(info.st_mode), info.st_uid, info.st_gid, info.st_nlink, min(info.st_mtime, SET_TIMES_END), attributes, content)


def outcome(world, prefix, program, seed):
    tree = world.project / "tree"
    tree.mkdir()
    result = world.run([*prefix, f"../{program}", seed, CALLS], cwd=tree, limit=120)
    assert (result.returncode, result.stderr) == (0, "")
    final = snapshot(tree)
    remove_tree(tree)
    return result.stdout.splitlines(), final


@pytest.mark.parametrize("program, mode", [(program, mode) for program in ("random_calls", "random_calls_dynamic")
                                           for mode in MODES if (program, mode) != ("random_calls", "preload")])
def test_random_calls(world, program, mode):
    furnish(world, secrets=False)
    add_tool(world, program)
    wrapped = [*wrapper(world, mode), "--project", world.project, "--ask", "deny", "--"]
    for seed in range(SEEDS):
        want, want_tree = outcome(world, world.launcher, program, seed)
        got, got_tree = outcome(world, wrapped, program, seed)
        assert len(want) == CALLS and sum(line.endswith(" ok") for line in want) > CALLS / 10
        for got_line, want_line in zip(got, want, strict=True):
            assert got_line == want_line, f"seed {seed}: {got_line}; bare: {want_line}"
        assert got_tree == want_tree, f"seed {seed}"
