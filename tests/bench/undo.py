#!/usr/bin/env python3
"""Times work with the undo journal on and off, in alternating runs, and an undo beside a bare `rm -r`."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from sandbox import PACKAGES, SOURCES, TREE, Bench, Row

MANY = 100_000
ROWS = [
    Row("no change", "true", runs=300),
    Row("no change, large project", "ls tree > /dev/null", TREE, runs=200),
    Row("git status", "git status -s", TREE, runs=40),
    Row("one file written", "echo x > f", runs=300),
    Row("make -j2", "make -s -j2", SOURCES, "rm -f *.o", runs=21),
    Row("npm install", "npm install -s --offline --no-update-notifier --no-audit --no-save --cache .cache ./p*.tgz", PACKAGES,
        "rm -rf node_modules .cache", runs=11, needs="npm"),
    Row("tar x", "tar xf t.tar -C out", TREE, "rm -rf out; mkdir out", runs=15),
    Row("git checkout", "git checkout -q one", TREE, "git checkout -q two", runs=15),
    Row("rm -r", "rm -r out", TREE, "mkdir -p out; tar xf t.tar -C out", runs=15),
    Row("rm, 1 KB", "rm f", reset="head -c 1K /dev/zero > f", runs=9),
    Row("rm, 1 GB", "rm f", reset="fallocate -l 1G f", runs=9),
]


def timed(bench: Bench, argv: list[str], cwd: Path) -> tuple[float, float]:
    """Milliseconds, and the most megabytes that the process held."""
    start = time.perf_counter()
    process = subprocess.Popen(argv, cwd=cwd, env=bench.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    elapsed = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, argv
    return elapsed * 1000, usage.ru_maxrss / 1024


def compare(bench: Bench, row: Row) -> None:
    cwd = bench.project(row)
    times: dict[bool, list[float]] = {False: [], True: []}
    for turn in range(row.runs + 1):
        for enabled in (False, True) if turn % 2 else (True, False):
            config = bench.root / f"{enabled}.json"
            config.write_text(json.dumps({"sandbox": {"undo": {"enabled": enabled, "maxBytes": 1 << 40}}}))
            if row.reset:
                bench.shell(row.reset, cwd)
            times[enabled].append(timed(bench, [bench.permwrap, "--ask", "deny", "--config", str(config), "-c", row.command], cwd)[0])
    off, on = (statistics.median(times[enabled][1:]) for enabled in (False, True))
    print(f"| {row.name} | {off:.1f} | {on:.1f} | {on / off:.2f}× |", flush=True)


def plant(top: Path) -> None:
    for number in range(MANY):
        folder = top / str(number // 100)
        if number % 100 == 0:
            folder.mkdir(parents=True)
        (folder / f"file-{number}.txt").write_text("x")


def undo_many(bench: Bench) -> None:
    cwd = Path(tempfile.mkdtemp(dir=bench.root))
    plant(cwd / "many")
    bare, _ = timed(bench, ["rm", "-r", "many"], cwd)
    plant(cwd / "many")
    timed(bench, [bench.permwrap, "--ask", "deny", "-c", "rm -r many"], cwd)
    undo, megabytes = timed(bench, [bench.permwrap, "undo"], cwd)
    assert sum(len(files) for _, _, files in os.walk(cwd)) == MANY
    print(f"\nundo of {MANY:,} removed files: {undo:.0f} ms, {undo / bare:.1f}× a bare `rm -r` of them, in {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("permwrap")
    parser.add_argument("regex", nargs="?", default="", help="only the rows that match; the last is named undo")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="permwrap-bench-", dir="/var/tmp") as root:
        bench = Bench(os.path.abspath(arguments.permwrap), "", Path(root))
        print("| Work | Off, ms | On, ms | Ratio |\n|---|---|---|---|")
        for row in ROWS:
            if re.search(arguments.regex, row.name) and shutil.which(row.needs, path=bench.env["PATH"]):
                compare(bench, row)
        if re.search(arguments.regex, "undo"):
            undo_many(bench)


if __name__ == "__main__":
    main()
