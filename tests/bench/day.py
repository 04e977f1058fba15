#!/usr/bin/env python3
"""Types the commands of day.txt through the real Claude Code, under the starter policy, and counts the prompts.

A scripted model on loopback makes the calls, and all other traffic goes to a dead proxy. A prompt is answered "for this
session", unless it is about a host or a write outside the scratch folder: that is refused, so that the machine stays as it is.
PROJECTS holds clones of DaveGamble/cJSON, unjs/defu, pallets/itsdangerous, google/uuid and dtolnay/itoa. PATH needs Node 22, pnpm,
cargo, Go, Chromium, CMake, gdb, strace, ripgrep, jq and lsof, and Python needs pytest and freezegun.
"""

import argparse
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "e2e"))
from model import Model  # noqa: E402
from world import World  # noqa: E402


def read_day():
    """For each project, its commands as (text, warranted prompts, whether it fails)."""
    day = {}
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line.startswith("== "):
            commands = day[line[3:]] = []
        elif line and not line.startswith("#"):
            warranted, fails, text = re.fullmatch(r"(?:\?(\d) )?(! )?(.*)", line).groups()
            commands.append((text.replace("⏎", "\n"), int(warranted or 0), bool(fails)))
    return day


class CountingCalls(list):
    """The model takes a call from this list once the one before has ended, which is when prompts are counted."""

    def __init__(self, world, calls):
        super().__init__([*calls, ("Bash", {"command": "true"})])
        self.world, self.seen = world, {}

    def __getitem__(self, index):
        self.seen[index] = len(self.world.prompts())
        return super().__getitem__(index)


ASKER = """#!/bin/sh
tee -a {root}/prompts | jq -r 'if any(.asks[]; .access == "connect" or
    (.access == "write" and (.value | startswith("/") and (startswith("{root}/") | not)))) then "deny" else "session" end'
"""


def furnish(world, args, dead_proxy):
    world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n[advice]\ndetachedHead = false\n")
    world.write("home/.npmrc", f"registry={args.registry}\nsave-exact=true\nupdate-notifier=false\n//example.invalid/:_authToken=dummy\n")
    world.write("home/.aws/credentials", "[default]\naws_secret_access_key = dummy\n")
    world.write("asker", ASKER.format(root=world.root), 0o755)
    for name in read_day():
        remote, clone = world.root / f"home/remotes/{name}.git", world.root / f"home/code/{name}"
        subprocess.run(["git", "clone", "-q", "--bare", "--no-hardlinks", args.projects / name, remote], check=True)
        subprocess.run(["git", "clone", "-q", "--no-hardlinks", remote, clone], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    proxies = {"http_proxy": dead_proxy, "https_proxy": dead_proxy, "no_proxy": "127.0.0.1,localhost"}
    world.env.update({spelling: value for name, value in proxies.items() for spelling in (name, name.upper())})
    world.env.update(PATH=args.path, SHELL="/bin/bash", ANTHROPIC_API_KEY="dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    return {"$DAY": world.root.name, "$PORT": port}


def work(world, args, name, commands, names):
    """Yields each command with its prompts and what the model was told."""
    texts = [re.sub(r"\$DAY|\$PORT", lambda found: names[found[0]], text) for text, _, _ in commands]
    calls = CountingCalls(world, [("Bash", {"command": text, "timeout": 600000}) for text in texts])
    session = [world.permwrap, "session", "--asker", world.root / "asker", "--"]
    with Model(calls) as model:
        world.env["ANTHROPIC_BASE_URL"] = model.url
        result = world.run([*session, args.claude, "-p", "go", "--permission-mode", "default", "--allowedTools", "Bash"],
                           cwd=world.root / f"home/code/{name}", limit=3600)
    if len(model.told) < len(calls):
        sys.exit(f"Claude Code stopped after {len(model.told)} commands in {name}: {result.stdout}{result.stderr}")
    prompts = world.prompts()
    for index, command in enumerate(commands):
        yield command, prompts[calls.seen[index]:calls.seen[index + 1]], model.told[index]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("permwrap", type=os.path.abspath)
    parser.add_argument("projects", type=Path)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for project names")
    parser.add_argument("--claude", default=shutil.which("claude"), help="the program")
    parser.add_argument("--registry", required=True, help="an npm registry on loopback that has the packages")
    parser.add_argument("--path", default=os.environ["PATH"], help="the PATH of the commands")
    parser.add_argument("--verbose", action="store_true", help="print what the model was told of every command")
    args = parser.parse_args()
    count = {"commands": 0, "prompts": 0, "needless": 0, "most for one command": 0, "failures": 0, "refusals": 0}
    with World(args.permwrap) as world, socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        names = furnish(world, args, f"http://127.0.0.1:{dead.getsockname()[1]}")
        assert world.pw("setup", "claude").returncode == 0
        for name, commands in read_day().items():
            for (text, warranted, fails), prompts, told in work(world, args, name, commands, names) if re.search(args.only, name) else ():
                failed, refused = bool(re.match(r"(<tool_use_error>|Exit code \d)", told)) != fails, "permwrap:" in told
                count["most for one command"] = max(count["most for one command"], len(prompts))
                for key, more in zip(("commands", "prompts", "needless", "failures", "refusals"),
                                     (1, len(prompts), max(len(prompts) - warranted, 0), failed, refused)):
                    count[key] += more
                if prompts or failed or refused or args.verbose:
                    print(f"{name}: {text[:100]!r}", *(f"  prompt: {ask['access']} {ask['value']}" for ask in prompts), sep="\n")
                if failed or refused or args.verbose:
                    print(f"  {'FAILED' if failed else 'told'}: {told[-600:]!r}", flush=True)
        world.run(["sh", "-c", f"rm -rf /tmp/{world.root.name}*"])
    print(", ".join(f"{key}: {value}" for key, value in count.items()))


if __name__ == "__main__":
    main()
