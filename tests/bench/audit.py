#!/usr/bin/env python3
"""Times `permwrap audit` on a generated log, beside `wc -l` on the same file. Needs GNU time."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import Iterator

MAX_MEGABYTES = 32
Record = dict[str, object]


def run_records(chance: random.Random, project: str, length: int, source: Record) -> Iterator[Record]:
    """One run: mostly execs, with one external path in ten records and one refusal in fifty."""
    yield {"event": "run", "version": 1, "project": project, **source, "pid": 100, "cwd": project, "value": "make -j8 test"}
    for pid in range(101, 99 + length):
        name = f"{chance.getrandbits(40):x}"
        if pid % 50 == 0:
            yield {"event": "file", "pid": pid - 1, "value": f"{project}/{name}.env", "access": "read",
                   "action": "deny", "surface": "path", "pattern": "*.env", "origin": "global"}
        elif pid % 10 == 0:
            yield {"event": "file", "pid": pid - 1, "value": f"/opt/data/{name}/input", "access": "read",
                   "action": "allow", "surface": "external_directory", "pattern": "/opt/*", "origin": "user"}
        else:
            program = chance.choice(["cc", "as", "ld", "sed", "git", "python3"])
            yield {"event": "exec", "pid": pid, "ppid": 100 + (pid - 100) // 4, "cwd": project,
                   "argv": [program, "-O2", "-c", f"src/{name}.c", "-o", f"build/{name}.o"],
                   "value": f"/usr/bin/{program}"}
    yield {"event": "exit", "status": 0, "duration_ms": length}


def write_log(path: Path, project: str, records: int, run_length: int, session_length: int) -> None:
    chance = random.Random(1)
    now = datetime(2027, 1, 1)
    with path.open("w") as log:
        for number in range(records // run_length):
            source: Record = {}
            if session_length:  # with no record of its start, which is the slower case
                source = {"session": f"{number // session_length:012x}", "role": "command", "agent": "claude"}
            run = f"{chance.getrandbits(48):012x}"
            for record in run_records(chance, project, run_length, source):
                now += timedelta(milliseconds=1)
                head = {"time": now.isoformat(timespec="milliseconds") + "Z", "run": run}
                log.write(json.dumps({**head, **record}, separators=(",", ":")) + "\n")


def measure(argv: list[str], home: Path) -> tuple[float, float]:
    """The best of three times in seconds, and the peak memory in megabytes."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(["time", "-f", "%M", "-o", home / "memory", *argv], check=True, cwd=home / "project",
                       env={"HOME": str(home), "PATH": os.defpath},
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times), int((home / "memory").read_text()) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("permwrap", type=lambda name: os.path.abspath(name))
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--run-length", type=int, default=100, help="records in each run")
    parser.add_argument("--session-length", type=int, default=0, help="runs in each agent session; 0 for no sessions")
    args = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        log = home / "audit.jsonl"
        for name in ("project", "other"):
            (home / name).mkdir()
        write_log(log, str(home / "project"), args.records, args.run_length, args.session_length)
        base, _ = measure(["wc", "-l", str(log)], home)
        print(f"{args.records} records, {log.stat().st_size / 1e6:.0f} MB; wc -l takes {base * 1000:.0f} ms")
        views: list[tuple[str, list[str], float | None]] = [
            ("default view", [], None if args.session_length else 0.1), ("--tree", ["--tree"], 0.1),
            ("a project with no runs", ["--project", "../other"], None),
            ("--summary", ["--summary"], 3), ("--path, no match", ["--path", "absent"], None)]
        for name, options, limit in views:
            seconds, megabytes = measure([args.permwrap, "audit", "--log", str(log), *options], home)
            over = megabytes > MAX_MEGABYTES or (limit is not None and seconds > limit)
            missed = missed or over
            print(f"{name:24}{seconds * 1000:6.0f} ms{seconds / base:7.2f}x wc{megabytes:6.1f} MB"
                  + ("  over the target" if over else ""))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
