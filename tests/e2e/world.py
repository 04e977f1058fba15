"""A scratch home, project and outside directory, and a way to run permwrap in them."""

import json
import os
import pwd
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
GLOBAL = "home/.pi/agent/extensions/pi-permission-system/config.json"
PROJECT = "home/project/.pi/extensions/pi-permission-system/config.json"
SCRATCH = os.environ.get("PERMWRAP_TEST_SCRATCH", "/var/tmp")
SANITIZED = bool(os.environ.get("PERMWRAP_TEST_SANITIZED"))
KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
# Seconds until a wait fails its test. It is less than the 60 that a test's idle processes live.
PATIENCE = 45


class World:
    """ROOT/home is HOME, ROOT/home/project the working directory, ROOT/outside neither."""

    def __init__(self, permwrap=None, user=None, tools=None):
        self.permwrap = permwrap
        self.tools = tools
        self.launcher = []
        self.user = pwd.getpwnam(user) if user else None
        self.root = Path(tempfile.mkdtemp(prefix="permwrap-test-", dir=SCRATCH)).resolve()
        self.project = self.root / "home/project"
        for name in ("home/project", "outside", "run"):
            (self.root / name).mkdir(parents=True, mode=0o700 if name == "run" else 0o755)
        self.env = {
            "HOME": str(self.root / "home"),
            "XDG_RUNTIME_DIR": str(self.root / "run"),
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "OUT": str(self.root / "outside"),
        }
        if SANITIZED:
            # A test that expects a refusal would pass over a report on stderr, so reports go to files.
            options = f"log_path={self.root}/sanitizer-report:detect_leaks=0"
            self.env.update(ASAN_OPTIONS=options, UBSAN_OPTIONS=options, TSAN_OPTIONS=options)
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            if process.returncode is not None and os.path.exists(f"/proc/{process.pid}"):
                continue  # Its group has ended, and its id has passed to a stranger, such as another test's process.
            try:
                os.killpg(process.pid, signal.SIGKILL)
            except ProcessLookupError:
                pass
            process.wait()
        # Each project that ran has a private TMPDIR, named as its cache is.
        for cache in (self.root / "home/.cache/permwrap").glob("*"):
            remove_tree(f"/tmp/permwrap-{self.user.pw_uid if self.user else os.geteuid()}/{cache.name}")
            remove_tree(f"/tmp/permwrap-{self.user.pw_uid if self.user else os.geteuid()}/{cache.name}-agent")
        reports = [path.read_text() for path in self.root.glob("sanitizer-report.*")]
        remove_tree(self.root)
        assert not reports, "\n".join(reports)

    def write(self, name, content, mode=None):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, (str, bytes)) else json.dumps(content, indent=1)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        if mode:
            path.chmod(mode)
        return path

    def start(self, argv, cwd=None, **options):
        """Starts argv as agents do: in a new session, without a terminal."""
        if self.user:
            # Only what the test itself wrote: a chown would give the user's own files a new ctime.
            subprocess.run(["chown", "-hR", "--from=0", f"{self.user.pw_uid}:{self.user.pw_gid}", self.root],
                           stderr=subprocess.DEVNULL)
            options.update(user=self.user.pw_uid, group=self.user.pw_gid, extra_groups=[])
        for stream in ("stdin", "stdout", "stderr"):
            options.setdefault(stream, subprocess.PIPE)
        process = subprocess.Popen([str(a) for a in argv], cwd=cwd or self.project, env=self.env,
                                   start_new_session=True, errors="replace", **options)
        self.started.append(process)
        return process

    def run(self, argv, stdin="", limit=PATIENCE, cwd=None):
        process = self.start(argv, cwd)
        out, err = process.communicate(stdin, timeout=limit)
        if KERNEL < (6, 2) and "preload" in argv and "Linux 6.2" in err:
            raise unittest.SkipTest("the preload engine needs Linux 6.2")
        return subprocess.CompletedProcess(argv, process.returncode, out, err)

    def pw(self, *args, **options):
        return self.run([*self.launcher, self.permwrap, *args], **options)

    def hide(self, *features):
        """From now on `pw` starts permwrap on a host that lacks something; tests/tools/hide.c has the names."""
        self.launcher = [self.tools / "hide", *features, "--"]

    def asker(self, answer, delay=0):
        """Options that send each prompt to a program which records it and gives `answer`."""
        script = f"#!/bin/sh\nhead -n 1 >> {self.root}/prompts\nsleep {delay}\necho '{answer}'\n"
        return ["--asker", str(self.write("asker", script, 0o755))]

    def prompts(self):
        return read_lines(self.root / "prompts")

    def audit(self):
        return read_lines(self.root / "home/.local/state/permwrap/audit.jsonl")


def remove_tree(path):
    shutil.rmtree(path, ignore_errors=True)
    if os.path.exists(path):  # It holds read-only folders, or is too deep for Python.
        subprocess.run(["chmod", "-R", "u+rwX", path], stderr=subprocess.DEVNULL)
        subprocess.run(["rm", "-rf", path], stderr=subprocess.DEVNULL)


def read_lines(path):
    """The JSON lines of a file, without one that is still being written."""
    path = Path(path)
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1] if line] if path.exists() else []
