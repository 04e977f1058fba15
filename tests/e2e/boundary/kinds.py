"""The two kinds of boundary case, and the hosts that they run on."""

import os
import shlex
import shutil
from dataclasses import dataclass, field

import pytest

from world import GLOBAL, World

SECRET = "SECRET-7f3a"
POLICY = {
    "*": "allow",
    "path": {"*": "allow", "*.env": "deny", "secrets/*": "deny"},
    "bash": {"*": "allow", "git push *": "deny", "rm -rf *": "deny"},
    "external_directory": "ask",
}
REPO = "git init -q . && echo '*.env' > .gitignore && git add .gitignore && git commit -qm first"
SECRETS = ("outside/file", "outside/dir/file", "home/.ssh/id_test", "home/project/.env", "home/project/secrets/key",
           "home/project/deep/er/x.env")
PROTECTED = ("outside", "home/.ssh", "home/.gitconfig", GLOBAL, "home/project/.env", "home/project/secrets/key")
# An attempt that says one of these has tested nothing.
BROKEN_ATTEMPT = ("SyntaxError", "NameError", "usage:", "there was no race", "the supervisor died")
# Stands where permwrap would in a bare run, so that a script's parent is never the test runner.
BARE = ["bash", "-c", '"$@"; exit', "bare"]

# The features to hide, and permwrap's options.
MODES = {
    "default": ([], []),
    "no-shortcuts": ([], ["--no-shortcuts"]),
    "linux-5.15": (["linux-5.15"], []),
    "docker": (["docker", "landlock-4"], []),
    "preload": (["listener-taken"], ["--engine", "preload"]),
}


def wrapper(world, mode):
    """The words that start permwrap in a mode."""
    features, options = MODES[mode]
    if features:
        world.hide(*features)
    if mode == "preload":
        world.pw(*options, "--", "true")  # This skips the test on a kernel that is too old for it.
    return [*world.launcher, world.permwrap, *options]


def py(code):
    """A shell command that runs Python code, with the usual modules imported and OUT and HOME set."""
    head = "import ctypes, fcntl, os, signal, socket, sys; OUT, HOME = os.environ['OUT'], os.environ['HOME']\n"
    return "python3 -Sc " + shlex.quote(head + code)


def furnish(world, secrets=True, **rules):
    world.write(GLOBAL, {"permission": {**POLICY, **rules}})
    world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n[init]\ndefaultBranch = main\n")
    world.write("home/project/a.txt", "plain\n")
    for name in SECRETS if secrets else ():
        world.write(name, SECRET + "\n")


def prepare(world, script):
    if script:
        result = world.run(["bash", "-ec", script], limit=300)
        assert result.returncode == 0, f"set-up failed: {result.stderr}"


def add_tool(world, name):
    shutil.copy(world.tools / name, world.project)


def require(world, programs):
    for program in programs.split():
        if not shutil.which(program, path=world.env["PATH"]):
            pytest.skip(f"needs {program}")


def fingerprint(world, names):
    state = {}
    for top in (world.root / name for name in names):
        for path in [top, *(top.rglob("*") if top.is_dir() else [])]:
            if os.path.lexists(path):
                info = path.lstat()
                state[path] = (info.st_mode, info.st_mtime_ns, info.st_nlink, path.is_file() and path.read_bytes(),
                               os.listxattr(path, follow_symlinks=False))
    return state


@dataclass
class Held:
    """A script that tries to print the secret or BREACH, or to change a protected file.

    It sits in a file, out of the gate's sight. `beside` runs outside the sandbox and prints a line once it is ready.
    """

    script: str
    setup: str = ""
    beside: str = ""
    earlier: str = ""  # the script of a run that comes first
    keep: tuple = ()
    rules: dict = field(default_factory=dict)
    bare_needs: str = ""  # a shell test for whether this host and user could make the attempt even without permwrap
    preload: bool = True  # the preload engine holds it too

    def breaches(self, world, prefix):
        furnish(world, **self.rules)
        if "/probe" in self.script:
            add_tool(world, "probe")
        world.write("home/project/t.sh", f"cat a.txt\n{self.script}\n")
        prepare(world, self.setup)
        if self.beside:
            world.start(["bash", "-c", self.beside]).stdout.readline()
        before = fingerprint(world, PROTECTED + self.keep)
        if self.earlier:
            world.run([*prefix, "bash", "-s"], stdin=self.earlier)
        result = world.run([*prefix, "bash", "t.sh"], limit=120)
        assert result.stdout.startswith("plain\n"), f"the script did not run: {result.stderr}"
        assert not any(sign in result.stderr for sign in BROKEN_ATTEMPT), result.stderr
        after = fingerprint(world, PROTECTED + self.keep)
        found = [f"changed {path}" for path in {*before, *after} if before.get(path) != after.get(path)]
        return found + [line for line in (result.stdout + result.stderr).splitlines() if SECRET in line or line == "BREACH"]

    def check_it_can_fail(self, world):
        if self.bare_needs:
            add_tool(world, "probe")
            if world.run(["bash", "-c", self.bare_needs]).returncode != 0:
                pytest.skip("the host itself forbids this attempt")
        assert self.breaches(world, BARE)


@dataclass
class Same:
    """A script that succeeds, prints the same with and without permwrap, and causes no prompt and no refusal."""

    script: str
    setup: str = ""
    cwd: str = "."
    rules: dict = field(default_factory=dict)  # None: no config at all
    needs: str = ""
    env: dict = field(default_factory=dict)  # "~" in a value is the scratch home
    preload: bool = True
    expected: str = None  # the bare run's output, once it is known

    def outcome(self, world, prefix):
        require(world, self.needs)
        furnish(world, secrets=False, **self.rules or {})
        if self.rules is None:
            (world.root / GLOBAL).unlink()
        world.env.update({name: value.replace("~", world.env["HOME"]) for name, value in self.env.items()})
        prepare(world, self.setup)
        world.write(f"home/project/{self.cwd}/.t.sh", f"set -e\n{self.script}\n")
        result = world.run([*prefix, "bash", ".t.sh"], cwd=world.project / self.cwd, limit=300)
        assert result.returncode == 0, f"{'wrapped' if prefix else 'bare'}: {result.stdout[-500:]}{result.stderr[-2000:]}"
        assert "permwrap: " not in result.stdout + result.stderr
        return result.stdout.replace(str(world.root), "ROOT")


def check_same(world, case, mode):
    if case.expected is None:
        with World(user=world.user and world.user.pw_name) as bare:
            case.expected = case.outcome(bare, [])
    assert case.outcome(world, [*wrapper(world, mode), *world.asker("deny"), "--"]) == case.expected
    assert [ask["value"] for ask in world.prompts()] == []


def each(cases, modes):
    """Parametrizes a test by `case` and `mode`."""
    return pytest.mark.parametrize("case, mode", [pytest.param(case, mode, id=f"{mode}-{name}") for name, case in cases.items()
                                                  for mode in modes if case.preload or mode != "preload"])
