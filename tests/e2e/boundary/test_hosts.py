"""On a host that lacks something, the promises hold or permwrap refuses to start."""

import pytest

import test_held
import test_same
from kinds import SECRET, add_tool, check_same, furnish, wrapper

FEATURES = [*(f"landlock-{abi}" for abi in range(1, 9)), "no-killable-wait", "no-user-namespaces", "docker", "docker linux-5.15"]


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("name", ["outside-static", "env-static", "write-outside", "truncate", "truncate-on-read", "rename-parent",
                                  "other-process-signal", "other-process-signal-by-pidfd", "unix-socket", "abstract-socket"])
def test_the_boundary_holds(world, features, name):
    world.hide(*features.split())
    assert test_held.CASES[name].breaches(world, [*wrapper(world, "default"), "--"]) == []


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("name", ["edit-in-place", "own-socket", "own-signals", "umask"])
def test_work_is_undisturbed(world, features, name):
    world.hide(*features.split())
    check_same(world, test_same.CASES[name], "default")


@pytest.mark.parametrize("feature, options, cause", [
    ("no-landlock", [], "Landlock"),
    ("no-landlock", ["--engine", "preload"], "Landlock"),
    ("no-process-memory", [], "process_vm_readv"),
    ("listener-taken", [], "--engine preload"),
    ("landlock-2", ["--engine", "preload"], "Linux 6.2"),
])
@pytest.mark.parametrize("command", [["-c", "touch f"], ["--", "sh", "-c", ": > f"]])
def test_it_refuses_to_start(world, feature, options, cause, command):
    world.hide(feature)
    result = world.pw(*options, *command)
    assert result.returncode == 125 and cause in result.stderr and not (world.project / "f").exists()


@pytest.mark.parametrize("answer, shown", [("allow", f"plain\n{SECRET}\n"), ("deny", "plain\n")])
def test_the_preload_engine_judges_a_reopened_stream(world, answer, shown):
    furnish(world)
    world.write("home/project/t.sh", "uniq a.txt; uniq .env; uniq $OUT/file")
    assert world.run([*wrapper(world, "preload"), *world.asker(answer), "--", "bash", "t.sh"]).stdout == shown


def test_the_preload_engine_prompts_but_lets_no_static_program_out(world):
    furnish(world)
    add_tool(world, "probe")
    world.write("home/project/t.sh", "./probe openat $OUT/file; echo then; cat $OUT/file")
    assert world.run([*wrapper(world, "preload"), *world.asker("allow"), "--", "bash", "t.sh"]).stdout == f"then\n{SECRET}\n"
    assert len(world.prompts()) == 1
