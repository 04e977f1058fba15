"""An asker, and what it started in its process group, end with whatever started it."""

import json
import os
import signal

import pytest

from asking import Served, eventually, furnish, has_ended

ASKER = """#!/bin/sh
trap '' INT TERM HUP IO
sleep 100 &
echo $PPID $$ $! > {root}/pids.new && mv {root}/pids.new {root}/pids
wait
"""


def start_owner(world, owner, asker):
    """Starts something that will start the asker, and returns its process."""
    options = ["--asker", asker]
    outside = f"{world.root}/outside/file"
    if owner == "before the command":
        return world.start([world.permwrap, *options, "-c", f"cat {outside}"])
    if owner in ("front", "supervisor"):
        return world.start([world.permwrap, *options, "--", "perl", "-e", 'fork or exec "sh r.sh file dir/file"; sleep 100'])
    if owner == "session":
        return world.start([world.permwrap, "session", *options, "--", "perl", "-e",
                            'fork or exec $ENV{SHELL}, "-c", "sh r.sh file"; sleep 100'])
    if owner == "serve":
        served = Served(world, *options)
        served.send("tool_call", id=1, tool="read", input={"path": outside})
        return served.process
    if owner == "watch":
        watch = world.start([world.permwrap, "watch", *options])
        watch.stdout.readline()
        world.start([world.permwrap, "--", "sh", "r.sh", "file"])
        return watch
    hook = world.start([world.permwrap, "hook", *options, "claude"])
    hook.stdin.write(json.dumps({"tool_name": "Read", "tool_input": {"file_path": outside}, "cwd": str(world.project)}))
    hook.stdin.close()
    return hook


@pytest.mark.parametrize("owner, ending", [("supervisor", "SIGKILL")] + [
    (owner, ending) for owner in ("before the command", "front", "session", "serve", "watch", "hook")
    for ending in ("SIGINT", "SIGTERM", "SIGKILL")])
def test_the_asker_ends_with_its_owner(world, owner, ending):
    furnish(world)
    process = start_owner(world, owner, world.write("asker", ASKER.format(root=world.root), 0o755))
    eventually((world.root / "pids").exists)
    parent, *group = map(int, (world.root / "pids").read_text().split())
    assert not any(map(has_ended, group))
    os.kill(parent if owner == "supervisor" else process.pid, getattr(signal, ending))
    eventually(lambda: all(map(has_ended, group)))
