"""A terminal to look at and type into: a tmux server of the test's own."""

import shlex
import shutil

import pytest

from asking import eventually


class Screen:
    def __init__(self, world):
        if not shutil.which("tmux"):
            pytest.skip("needs tmux")
        self.world = world
        world.env["SHELL"] = "/bin/sh"
        self.tmux("new-session", "-d", "-x", "120", "-y", "45", "-c", world.project, "PS1='$ ' exec bash --norc")

    def __enter__(self):
        self.wait_for("$")
        return self

    def __exit__(self, failure, *_):
        if failure:
            print(self.text())
        self.tmux("kill-server")

    def tmux(self, *args):
        return self.world.run(["tmux", "-f", "/dev/null", "-S", self.world.root / "tmux", *args]).stdout

    def text(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200")

    def wait_for(self, text, count=1):
        eventually(lambda: self.text().count(text) >= count)

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def type_slowly(self, first, keys):
        """Runs the shell text `first`, then types as a person does. tmux keeps the pace, also on a busy machine."""
        self.tmux("run-shell", first, *(word for key in keys for word in (";", "send-keys", key, ";", "run-shell", "-d", "0.12")))

    def run(self, *argv):
        self.keys(shlex.join(map(str, argv)) + '; echo "status=$?"', "Enter")
