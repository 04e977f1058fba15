"""Command rules at depth, with the real git on a scratch repository."""

import glob

import pytest

from world import GLOBAL

LOADER = glob.glob("/lib*/ld-linux-*.so.?")[0]


def run_script(world, rules, script, *options):
    """The gate sees only `bash t.sh`."""
    world.write(GLOBAL, {"permission": {"*": "allow", "bash": {"*": "allow", **rules}}})
    world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n[alias]\nmark = tag\n")
    world.write("home/project/t.sh", script)
    assert world.run(["sh", "-c", "git init -q && git add . && git commit -qm first"]).returncode == 0
    return world.pw(*options, "--", "bash", "t.sh")


@pytest.mark.parametrize("action", ["allow", "ask", "deny"])
@pytest.mark.parametrize("script", [
    "git -C . -c a.b=c tag v1",
    "ln -s /usr/bin/git g; ./g tag v1",
    "exec -a ls git tag v1",
    "$(git --exec-path)/git-tag v1",
    f"{LOADER} /usr/bin/git tag v1",
    "git mark v1",
])
def test_a_rule_holds_for_each_spelling(world, script, action):
    run_script(world, {"git tag *": action}, script, "--ask", "deny")
    assert (world.project / ".git/refs/tags/v1").exists() == (action == "allow")


def test_helpers_do_not_prompt(world):
    result = run_script(world, {"git *": "ask"}, "git clone -q file://$PWD copy", *world.asker("allow"))
    assert result.returncode == 0 and (world.project / "copy/t.sh").exists(), result
    assert [prompt["value"].split()[:2] for prompt in world.prompts()] == [["git", "clone"]]


@pytest.mark.parametrize("command", ["stash -u", "gc", "worktree add tree", "pull . HEAD", "push . HEAD:b", "rebase --root"])
def test_one_git_command_makes_one_prompt(world, command):
    result = run_script(world, {"git *": "ask"}, f"touch new; git {command}", *world.asker("allow"))
    assert result.returncode == 0 and len(world.prompts()) == 1, (result, world.prompts())


def test_a_helper_is_still_denied(world):
    result = run_script(world, {"git merge *": "deny"}, "git clone -q . copy && cd copy && git pull -q --no-rebase")
    assert result.returncode != 0 and "git merge *" in result.stderr, result


@pytest.mark.parametrize("second, prompts", [("bash format.sh", 2), ("bash rm/clean", 2), ("echo b | timeout 9 xargs rm -rf", 1)])
def test_an_approval_at_the_gate_covers_only_what_was_typed(world, second, prompts):
    world.write(GLOBAL, {"permission": {"*": "allow", "bash": {"*": "allow", "rm -rf *": "ask"}}})
    for name in ("format.sh", "rm/clean", "a", "b"):
        world.write(f"home/project/{name}", "rm -rf b")
    assert world.pw(*world.asker("allow"), "-c", f"rm -rf a; {second}").returncode == 0
    assert len(world.prompts()) == prompts
