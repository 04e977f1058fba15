#!/usr/bin/python3
"""Times each real agent bare and as `permwrap AGENT`, and follows a session's memory over many commands.

A start lasts until the agent's first request reaches a scripted model on loopback; a whole run goes on through
one command to its exit. The two kinds of run alternate, and medians are printed. It needs AGENT_BIN, PI_CLI and PI_NODE.
"""

import argparse
import os
import re
import socket
import statistics
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from driving import arrange, put_on_path, shell_call  # noqa: E402
from model import Model  # noqa: E402
from world import World  # noqa: E402

MANY_COMMANDS = """import subprocess, sys
for line in sys.stdin:
    for _ in range(int(line)):
        subprocess.run(["bash", "-c", "echo a > f; cat f"], stdout=subprocess.DEVNULL, check=True)
    print(flush=True)
"""


class Arrivals(list):
    """The model's requests, and when the first came."""

    def append(self, request):
        self.first = self.first if self else time.monotonic()
        super().append(request)


def time_once(world, model, argv):
    model.requests = Arrivals()
    started = time.monotonic()
    result = world.run(argv, limit=120)
    if len(model.told) != 1 or not model.requests:
        sys.exit(f"{argv} did not run its command: {result.stderr}")
    return model.requests.first - started, time.monotonic() - started


def time_agent(permwrap, agent, rounds, dead_proxy):
    with World(permwrap) as world, Model([shell_call(agent, "true")]) as model:
        put_on_path(world)
        world.env.update(HTTPS_PROXY=dead_proxy, HTTP_PROXY=dead_proxy, NO_PROXY="127.0.0.1,localhost", SHELL="/bin/bash")
        world.run(["git", "init", "-q", "."])
        bare = [agent, *arrange(world, agent, model, False)]
        if agent == "codex":
            bare.remove("--dangerously-bypass-hook-trust")
            bare[1:1] = ["-c", "features.plugins=false"]  # A bare one would try to fetch them.
        kinds = [bare, [permwrap, "--ask", "deny", *bare]]
        times = [[time_once(world, model, argv) for argv in kinds] for _ in range(rounds + 1)][1:]
    (start, whole), (confined_start, confined_whole) = ([statistics.median(column) for column in zip(*kind)] for kind in zip(*times))
    print(f"{agent:9} {start * 1000:7.0f} ms {confined_start / start:6.2f}x",
          f"{whole * 1000:9.0f} ms {confined_whole / whole:6.2f}x", flush=True)


def family(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def follow_memory(permwrap, commands):
    with World(permwrap) as world:
        session = world.start([permwrap, "session", "--", "python3", "-c", MANY_COMMANDS])
        done = 0
        for count in (commands // 10, commands - commands // 10, commands):
            started = time.monotonic()
            print(count, file=session.stdin, flush=True)
            session.stdout.readline()
            each, done = (time.monotonic() - started) / count, done + count
            time.sleep(0.2)
            own = [pid for pid in family(session.pid) if "permwrap" in os.readlink(f"/proc/{pid}/exe")]
            memory = sum(int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) for pid in own)
            descriptors = sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in own)
            print(f"after {done:5} commands: {len(own)} processes, {memory} KiB, {descriptors} descriptors; {each * 1000:.1f} ms each")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("permwrap", type=os.path.abspath)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for agents' names and `memory`")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--commands", type=int, default=1000)
    args = parser.parse_args()
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        print(f"{'':9} {'bare start':>10} {'confined':>7} {'bare whole':>11} {'confined':>7}")
        for agent in filter(lambda name: re.search(args.only, name), ["claude", "codex", "gemini", "opencode", "pi"]):
            time_agent(args.permwrap, agent, args.rounds, f"http://127.0.0.1:{dead.getsockname()[1]}")
    if re.search(args.only, "memory"):
        follow_memory(args.permwrap, args.commands)


if __name__ == "__main__":
    main()
