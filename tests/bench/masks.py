#!/usr/bin/env python3
"""Times what masks add to a result of 100 KB, which is permwrap's own source with a secret in every 10 KB."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

SOURCE = Path(__file__).resolve().parents[2] / "policy"
MASK = b"[permwrap:masked]"
TARGET_MS = 1


def furnish(project: Path, files: int) -> dict[str, str]:
    """Writes the result, and twenty secrets to .env. Returns an environment with twenty more."""
    chance = random.Random(1)
    secrets = [f"{chance.getrandbits(128):032x}" for _ in range(40)]
    for number in range(files):
        (project / f"src/{number // 20}").mkdir(parents=True, exist_ok=True)
        (project / f"src/{number // 20}/{number}.c").touch()
    (project / ".env").write_text("".join(f"KEY{number}={secret}\n" for number, secret in enumerate(secrets[20:])))
    source = "".join(path.read_text() for path in sorted(SOURCE.rglob("*.c")))
    parts = [f"{source[start:start + 9966]} {chance.choice(secrets)}\n" for start in range(0, 100_000, 10_000)]
    (project / "result").write_text("".join(parts))
    (project / "empty").touch()
    variables = {f"SERVICE{number}_TOKEN": secret for number, secret in enumerate(secrets[:20])}
    return {"HOME": str(project.parent), "PATH": "/usr/bin:/bin", **variables}


def compare(name: str, runs: int, works: list[Callable[[], bytes]], masks: int) -> float:
    """The two works take turns. Prints their medians, and returns what the second adds, in milliseconds."""
    times: list[list[float]] = [[], []]
    for _ in range(runs):
        for work, taken, expected in zip(works, times, (0, masks)):
            start = time.perf_counter()
            output = work()
            taken.append(1000 * (time.perf_counter() - start))
            assert output.count(MASK) == expected, name
    before, after = (statistics.median(taken) for taken in times)
    print(f"{name:52}{before:8.2f}{after:8.2f}{after - before:8.2f}")
    return after - before


def measure(permwrap: Path, project: Path, env: dict[str, str], runs: int) -> float:
    def run(argv: list[str | Path], stdin: bytes = b"", **more: str) -> Callable[[], bytes]:
        return lambda: subprocess.run(argv, cwd=project, env={**env, **more}, input=stdin, capture_output=True,
                                      check=True).stdout

    def command(name: str) -> list[Callable[[], bytes]]:
        argv: list[str | Path] = [permwrap.with_name("permwrap-bash"), "-c", f"cat {name}"]
        return [run(argv), run(argv, PERMWRAP_MASK="1")]

    print(f"{'milliseconds':52}{'before':>8}{'after':>8}{'added':>8}")
    added = compare("a command's 100 KB: plain, masked", runs, command("result"), 10)
    compare("a command without output: plain, masked", runs, command("empty"), 0)
    calls = [json.dumps({"hook_event_name": "PostToolUse", "tool_response": (project / name).read_text()}).encode()
             for name in ("empty", "result")]
    compare("the hook for a file tool's result: empty, 100 KB", runs,
            [run([permwrap, "hook", "claude"], call) for call in calls], 10)
    return added


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("permwrap", type=Path)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--files", type=int, default=9000, help="in the project")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        project = Path(home, "project")
        project.mkdir()
        return int(measure(args.permwrap.resolve(), project, furnish(project, args.files), args.runs) >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
