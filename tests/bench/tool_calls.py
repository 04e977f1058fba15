#!/usr/bin/python3
"""Times one tool call of a real agent, bare and as `permwrap AGENT`, in a large project and in a huge one.

A call lasts from one request to a scripted model on loopback until the next, so the agent's start is left out.
The kinds of run alternate, and medians over all their calls are printed. It needs AGENT_BIN and PI_NODE.
"""

import argparse
import os
import re
import socket
import statistics
import sys
import time
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from driving import arrange, put_on_path, shell_call  # noqa: E402
from model import Model  # noqa: E402
from sandbox import HUGE, TREE  # noqa: E402
from world import World  # noqa: E402

SEARCH = "rg -c BLKROSET; grep -rc --exclude-dir=node_modules --exclude-dir=.git zzqq . | wc -l"
# Each row has a name, an agent, permwrap's options, and the call for a number. Claude Code skips a call that it has just made.
ROWS = [
    ("Claude Code, `true`", "claude", [], lambda number: shell_call("claude", "true")),
    ("Claude Code, `true`, `--ask deny`", "claude", ["--ask", "deny"], lambda number: shell_call("claude", "true")),
    ("Claude Code, `rg` and `grep -r`", "claude", [], lambda number: shell_call("claude", SEARCH)),
    ("Claude Code, Grep tool", "claude", [], lambda number: ("Grep", {"pattern": f"BLKROSET|z{number}q"})),
    ("Codex, `true`", "codex", [], lambda number: shell_call("codex", "true")),
    ("Codex, `rg`", "codex", [], lambda number: shell_call("codex", "rg -c BLKROSET")),
]


class Arrivals(list[Any]):
    """The model's requests, and when each came."""

    def __init__(self) -> None:
        super().__init__()
        self.times: list[float] = []

    def append(self, request: Any) -> None:
        self.times.append(time.monotonic())
        super().append(request)


def time_calls(world: Any, prefix: list[str], agent: str, calls: list[Any]) -> list[float]:
    with Model(calls) as model:
        model.requests = arrivals = Arrivals()
        words = [word for word in arrange(world, agent, model, False) if word != "--dangerously-bypass-hook-trust"]
        # A bare Codex would try to fetch its plugins.
        result = world.run([*prefix, agent, *(["-c", "features.plugins=false"] if agent == "codex" else []), *words], limit=300)
    if len(model.told) != len(calls) or ("BLKROSET" in str(calls) and "fs.h" not in model.told[-1]):
        sys.exit(f"{prefix} {agent} did not do the work: {model.told[-1:]} {result.stderr[-300:]}")
    return [later - earlier for earlier, later in zip(arrivals.times[1:], arrivals.times[2:])]  # The first call prepares the shell.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("permwrap", type=os.path.abspath)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for row names")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    print("| Call | Project | Bare, ms | Confined |\n|---|---|---|---|")
    for size, furnish, count in (("large", TREE, 12), ("huge", HUGE, 5)):
        with socket.socket() as dead, World(args.permwrap) as world:
            dead.bind(("127.0.0.1", 0))
            proxy = f"http://127.0.0.1:{dead.getsockname()[1]}"
            put_on_path(world)
            world.env.update(HTTPS_PROXY=proxy, HTTP_PROXY=proxy, NO_PROXY="127.0.0.1,localhost", SHELL="/bin/bash")
            world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n[gc]\nauto = 0\n")
            world.run(["bash", "-ec", furnish], limit=600).check_returncode()
            for name, agent, options, call in ROWS:
                if not re.search(args.only, f"{name} {size}") or (size == "huge" and "true" in name):
                    continue
                calls = [call(number) for number in range(count)]
                bare: list[float] = []
                confined: list[float] = []
                for _ in range(args.rounds):
                    bare += time_calls(world, [], agent, calls)
                    confined += time_calls(world, [args.permwrap, *options], agent, calls)
                usual = statistics.median(bare)
                print(f"| {name} | {size} | {usual * 1000:.0f} | {statistics.median(confined) / usual:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
