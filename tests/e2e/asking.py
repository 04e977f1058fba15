"""What the tests of prompts, sessions and agents share."""

import json
import time
from pathlib import Path

from world import GLOBAL, PATIENCE

SECRET = "dummy-secret-4711"


def furnish(world, settings=None, **rules):
    """A policy, files that it protects, and `r.sh NAME`, which reads one outside without naming it."""
    permission = {"*": "allow", "path": {"*.env": "deny"}, "external_directory": "ask", **rules}
    world.write(GLOBAL, {"permission": permission, **(settings or {})})
    for name in ("outside/file", "outside/dir/file", "home/project/.env", "home/.ssh/key"):
        world.write(name, f"{SECRET}\n")
    world.write("home/project/a.txt", "plain\n")
    world.write("home/project/r.sh", f'for name; do cat "{world.root}/outside/$name"; done\n')


def shell_of(world):
    return Path(world.permwrap).resolve().with_name("permwrap-bash")


def has_ended(pid):
    try:
        return ") Z" in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def eventually(condition, limit=PATIENCE):
    deadline = time.monotonic() + limit
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


class Served:
    """A `permwrap serve`, with a session started."""

    def __init__(self, world, *options, **start):
        self.process = world.start([world.permwrap, "serve", *options])
        self.env = self.request("session_start", **start)["env"]

    def send(self, kind, **fields):
        self.process.stdin.write(json.dumps({"type": kind, **fields}) + "\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def request(self, kind, **fields):
        self.send(kind, id=0, **fields)
        return self.read()

    def answer(self, answer):
        prompt = self.read()
        self.send("answer", id=prompt["id"], answer=answer)
        return prompt
