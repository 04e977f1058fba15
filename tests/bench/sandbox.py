#!/usr/bin/env python3
"""Times everyday work bare, under permwrap and under bubblewrap, in alternating runs, and prints medians.

Both sandboxes get one policy: the project is writable, the rest of the disk is not, and `*.env` cannot be read.
bubblewrap has no name rules, so `find` lists the files to mask at each start.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Iterator

POLICY = {"*": "allow", "path": {"*.env": "deny"}, "external_directory": "ask"}
BWRAP = """masks=(); for f in $(find "$PWD" -name '*.env'); do masks+=(--ro-bind /dev/null "$f"); done
exec bwrap --unshare-user --unshare-pid --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --bind "$PWD" "$PWD" \
    "${masks[@]}" "$@"
"""
BWRAP_ALONE = "bwrap --unshare-user --unshare-pid --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp".split()

TREE = """echo x > x.env; mkdir tree; for i in $(seq 12); do cp -r /usr/include/linux tree/$i; done
tar cf t.tar tree/1 tree/2; git init -q -b one .; git add tree; git commit -qm one; git checkout -qb two
find tree/1 tree/2 -type f -exec sed -i '1i// two' {} +; git commit -qam two; git gc -q"""
HUGE = """git init -q .; echo node_modules > .gitignore; mkdir tree node_modules; echo x > node_modules/x.env
for i in $(seq 120); do cp -r /usr/include/linux tree/$i; done
for p in $(seq 2000); do printf 'node_modules/'$p'/%s\\n' lib lib/a lib/b test; done > folders; xargs mkdir -p < folders
for f in 1 2 3 4 5 6; do sed "s|$|/$f.js|" folders | xargs touch; done"""
SOURCES = """for i in $(seq 16); do printf '#include <%s.h>\\n' stdio stdlib string signal math sys/socket > $i.c; done
echo 'all: $(patsubst %.c,%.o,$(wildcard *.c))' > Makefile"""
PACKAGES = """for p in $(seq 12); do mkdir -p package/lib; echo '{"name":"p'$p'","version":"1.0.0"}' > package/package.json
for f in $(seq 60); do echo "exports.x = $f" > package/lib/$f.js; done; tar czf p$p.tgz package; done; echo {} > package.json"""
TESTS = """for m in $(seq 40); do echo 'import pathlib, tempfile, unittest
class Case(unittest.TestCase):' > test_$m.py; for t in $(seq 10); do echo "    def test_$t(self):
        with tempfile.TemporaryDirectory() as d:
            p = pathlib.Path(d, 'f'); p.write_text('x'); self.assertEqual(p.read_text(), 'x')" >> test_$m.py; done; done"""
OPENS = """echo '#include <fcntl.h>
#include <unistd.h>
int main(void) { for (int i = 0; i < 5000; i++) close(open("opens", O_RDONLY)); }' | cc -O2 -static -xc - -o opens"""


@dataclass
class Row:
    name: str
    command: str
    furnish: str = ""
    reset: str = ""
    runs: int = 7
    needs: str = "bash"
    rules: int = 0
    session: bool = False
    busy: bool = False


ROWS = [
    Row("start", "true", runs=100),
    Row("start, 1,000 rules", "true", runs=100, rules=1000),
    Row("start, in a session", "true", runs=100, session=True),
    Row("start, large project", "true", TREE, runs=20),
    Row("grep -r", "grep -rc zzqq tree; true", TREE),
    Row("grep -r, in a script", "sh -c 'grep -rc zzqq $0' tree; true", TREE),
    Row("grep -r, 1,000 rules", "grep -rc zzqq tree; true", TREE, rules=1000),
    Row("ripgrep", "rg -c zzqq tree; true", TREE, needs="rg"),
    Row("ripgrep, static", '"$STATIC_RG" -c zzqq tree; true', TREE, needs="$STATIC_RG"),
    Row("find", "find tree -name zzqq", TREE, runs=15),
    Row("grep -r, huge project", "grep -rc --exclude-dir=node_modules zzqq .; true", HUGE, runs=5),
    Row("ripgrep, huge project", "rg -c zzqq; true", HUGE, runs=5, needs="rg"),
    Row("ripgrep, huge, first time", "rg -c zzqq; true", HUGE, "rm -rf ~/.local/state/permwrap/searches", runs=3, needs="rg"),
    Row("find, xargs grep", "find tree -type f | xargs grep -c zzqq; true", TREE),
    Row("tar x", "tar xf t.tar -C out", TREE, "rm -rf out; mkdir out"),
    Row("rm -r", "rm -r out", TREE, "mkdir -p out; tar xf t.tar -C out"),
    Row("git status", "git status -s", TREE, runs=15),
    Row("git checkout", "git checkout -q one", TREE, "git checkout -q two"),
    Row("make -j2", "make -s -j2", SOURCES, "rm -f *.o"),
    Row("make -j2, CPUs busy", "make -s -j2", SOURCES, "rm -f *.o", runs=5, busy=True),
    Row("make -j8", "make -s -j8", SOURCES, "rm -f *.o"),
    Row("npm install", "npm install -s --offline --no-update-notifier --no-audit --no-save --cache .cache ./p*.tgz", PACKAGES,
        "rm -rf node_modules .cache", runs=5, needs="npm"),
    Row("Python start", "python3 -B -c 'import asyncio, unittest, json'", runs=15),
    Row("Python tests", "python3 -B -m unittest -q", TESTS),
    Row("1,000 execs", "for i in {1..1000}; do /bin/true; done", runs=5),
    Row("100 pipelines", "for i in {1..100}; do x=$(echo $i | sed s/1/2/); done", runs=5),
    Row("5,000 opens, static", "./opens", OPENS),
    Row("5,000 opens, CPUs busy", "./opens", OPENS, runs=5, busy=True),
]


class Bench:
    def __init__(self, permwrap: str, static_rg: str, root: Path) -> None:
        self.permwrap = permwrap
        self.root = root
        self.projects: dict[str, Path] = {}
        self.env = {"HOME": str(root), "PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.env["STATIC_RG"] = static_rg
        (root / ".gitconfig").write_text("[user]\nname = T\nemail = t@localhost\n[gc]\nauto = 0\n")

    def shell(self, script: str, cwd: Path) -> None:
        subprocess.run(["bash", "-ec", script], cwd=cwd, env=self.env, check=True)

    def project(self, row: Row) -> Path:
        if row.furnish not in self.projects:
            self.projects[row.furnish] = Path(tempfile.mkdtemp(dir=self.root))
            self.shell(row.furnish, self.projects[row.furnish])
        return self.projects[row.furnish]

    def write_policy(self, rules: int) -> None:
        paths = {"*.env": "deny", **{(f"*.x{i}" if i % 2 else f"private/{i}/*"): "deny" for i in range(rules // 2)}}
        commands = {"*": "allow", **{f"tool{i} run *": "deny" for i in range(rules // 2)}}
        outside = {"*": "ask", self.env["STATIC_RG"] or "/usr/bin/rg": "allow"}
        file = self.root / ".config/permwrap/config.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"permission": {**POLICY, "path": paths, "bash": commands, "external_directory_read": outside}}))

    @contextlib.contextmanager
    def environment(self, row: Row, cwd: Path) -> Iterator[dict[str, str]]:
        """That of the timed commands, while whatever the row needs beside them is running."""
        with contextlib.ExitStack() as beside:
            env = self.env
            for cpu in os.sched_getaffinity(0) if row.busy else ():
                spinner = subprocess.Popen(["taskset", "-c", str(cpu), "timeout", "300", "sh", "-c", "while :; do :; done"])
                beside.callback(beside.enter_context(spinner).terminate)
            if row.session:
                session = [self.permwrap, "session", "--unconfined", "--", "sh", "-c", "env; echo; cat"]
                agent = beside.enter_context(
                    subprocess.Popen(session, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
                assert agent.stdin and agent.stdout
                beside.callback(agent.stdin.close)
                env = dict(line.rstrip("\n").split("=", 1) for line in iter(agent.stdout.readline, "\n"))
            yield env

    def measure(self, row: Row) -> dict[str, float]:
        cwd = self.project(row)
        self.write_policy(row.rules)
        rivals = {"bare": ["bash"], "permwrap": [self.permwrap]}
        if shutil.which("bwrap"):
            rivals["bubblewrap"] = ["bash", "-c", BWRAP, "-", "bash"] if row.furnish else [*BWRAP_ALONE, "bash"]
        times: dict[str, list[float]] = {name: [] for name in rivals}
        with self.environment(row, cwd) as env:
            for _ in range(row.runs + 1):
                for name, argv in rivals.items():
                    if row.reset:
                        self.shell(row.reset, cwd)
                    start = time.perf_counter()
                    result = subprocess.run([*argv, "-c", row.command], cwd=cwd, env=env, stdin=subprocess.DEVNULL,
                                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
                    times[name].append(time.perf_counter() - start)
                    if result.returncode or "permwrap:" in result.stderr:
                        sys.exit(f"{row.name} under {name}: {result.stderr[-400:]}")
        return {name: statistics.median(values[1:]) * 1000 for name, values in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("permwrap", type=lambda name: os.path.abspath(name))
    parser.add_argument("only", nargs="?", default="", help="a regular expression for row names")
    parser.add_argument("--static-rg", type=lambda name: os.path.realpath(name), help="a statically linked ripgrep")
    args = parser.parse_args()
    print("| Work | Bare, ms | permwrap | bubblewrap |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
        bench = Bench(args.permwrap, args.static_rg or "", Path(root))
        for row in ROWS:
            if re.search(args.only, row.name) and shutil.which(Template(row.needs).substitute(bench.env), path=bench.env["PATH"]):
                ms = bench.measure(row)
                ratios = [f"{ms[name] / ms['bare']:.2f}×" if name in ms else "" for name in ("permwrap", "bubblewrap")]
                print(f"| {row.name} | {ms['bare']:.1f} |", *(f"{ratio} |" for ratio in ratios), flush=True)


if __name__ == "__main__":
    main()
