"""What the tests of undo share."""

import json
import os
import stat
from pathlib import Path

from asking import eventually, has_ended

STORE = "home/.local/state/permwrap/journal"


def tree(top):
    """Each name's mode and time, with its content or its symlink's text."""
    state = {}
    for folder, folders, files in os.walk(top):
        for name in folders + files:
            path = os.path.join(folder, name)
            info = os.lstat(path)
            content = None
            if stat.S_ISREG(info.st_mode):
                with open(path, "rb") as file:
                    content = file.read()
            elif stat.S_ISLNK(info.st_mode):
                content = os.readlink(path)
            time = None if stat.S_ISDIR(info.st_mode) or stat.S_ISFIFO(info.st_mode) else info.st_mtime_ns
            state[os.path.relpath(path, top)] = (oct(info.st_mode), time, content)
    return state


def assert_same(found, wanted):
    different = {name: (found.get(name), wanted.get(name)) for name in {*found, *wanted} if found.get(name) != wanted.get(name)}
    assert not different, {name: repr(pair)[:300] for name, pair in sorted(different.items())[:6]}


def succeeds(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def logs(world):
    return sorted((world.root / STORE).glob("*/*/log"))


def await_death(world, supervisor):
    """Waits until a killed run has ended, and with it the process that writes the time of that into its journal."""
    def is_locked(log):
        return f":{log.stat().st_ino} " in Path("/proc/locks").read_text()

    eventually(lambda: has_ended(supervisor) and not any(map(is_locked, logs(world))))


def changes(world, *arguments):
    return [json.loads(line) for line in succeeds(world.pw("changes", "--json", *arguments)).splitlines()]


def listed(world, *arguments):
    return {os.path.relpath(change["path"], world.project): change["change"] for change in changes(world, *arguments)}
