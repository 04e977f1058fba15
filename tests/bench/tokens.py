#!/usr/bin/env python3
"""Times what tokens cost: the start of a run, a first request, and a download through the TLS helper. All is on loopback."""

import argparse
import json
import os
import re
import socket
import ssl
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

PIECE = bytes(1 << 20)
TOKEN = "ghp_dummyDUMMY0123456789dummyDUMMY012345"


def serve(listener: socket.socket, context: ssl.SSLContext) -> None:
    """Answers GET /N with N megabytes."""
    while True:
        with context.wrap_socket(listener.accept()[0], server_side=True) as client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            megabytes = int(client.recv(4096).split()[1][1:])
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (megabytes * len(PIECE)))
            for _ in range(megabytes):
                client.sendall(PIECE)


class Bench:
    def __init__(self, permwrap: str, root: Path) -> None:
        self.permwrap, self.root = permwrap, root
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out project/root.pem "
                       "-subj /CN=localhost -addext subjectAltName=DNS:localhost".split(), cwd=root, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(root / "project/root.pem", root / "key")
        listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=serve, args=[listener, context], daemon=True).start()
        self.host = f"localhost:{listener.getsockname()[1]}"
        (root / "config.json").write_text(json.dumps({"sandbox": {"secrets": {"API_TOKEN": {"hosts": [self.host]}}}}))

    def start(self, script: str, **env: str) -> "subprocess.Popen[bytes]":
        env = {"HOME": str(self.root / "bare"), "PATH": os.defpath, "CURL_CA_BUNDLE": str(self.root / "project/root.pem"), **env}
        return subprocess.Popen([self.permwrap, "--config", str(self.root / "config.json"), "--ask", "deny", "-c", script],
                                cwd=self.root / "project", env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def medians(self, script: str, runs: int, *environments: dict[str, str]) -> list[float]:
        """In milliseconds, of alternating runs."""
        def once(env: dict[str, str]) -> float:
            started = time.perf_counter()
            with self.start(script, **env) as process:
                assert process.wait() == 0
            return (time.perf_counter() - started) * 1000
        return [statistics.median(times) for times in zip(*([once(env) for env in environments] for _ in range(runs)))]

    def fetch(self, megabytes: int) -> str:
        return f'curl -sf -o /dev/null -H "Authorization: Bearer $API_TOKEN" https://{self.host}/{megabytes}'

    def helper_megabytes(self) -> float:
        with self.start(f"{self.fetch(1000)}; echo; read", API_TOKEN=TOKEN) as process:
            assert process.stdout and process.stdout.readline()
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            status = "".join(Path(f"/proc/{child}/status").read_text() for child in children)
            return int(re.findall(r"permwrap-tls.*?VmHWM:\s+(\d+)", status, re.S)[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("permwrap", nargs="?", default="build/bin/permwrap")
    parser.add_argument("--runs", type=int, default=5, help="downloads; the quick jobs are run more often")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        root = Path(folder)
        for name in ("project", "bare", "saved"):
            (root / name).mkdir()
        (root / "saved/.npmrc").write_text(f"save-exact=true\n//npm.example.test/:_authToken={TOKEN}\n")
        (root / "saved/.git-credentials").write_text(f"https://me:{TOKEN}@git.example.test\n")
        bench = Bench(os.path.abspath(options.permwrap), root)
        variables = dict.fromkeys(["GITHUB_TOKEN", "NPM_TOKEN", "API_TOKEN"], TOKEN)
        none, some, more = bench.medians("true", 100 * options.runs, {}, variables, {**variables, "HOME": str(root / "saved")})
        print(f"start, no tokens: {none:.2f} ms; 3 variables: {some - none:+.2f} ms; and 2 files: {more - none:+.2f} ms")
        direct, swapped = bench.medians(bench.fetch(0), 10 * options.runs, {}, {"API_TOKEN": TOKEN})
        print(f"a run with one request: {direct:.1f} ms direct, {swapped:.1f} ms through the helper")
        direct, swapped = bench.medians(bench.fetch(1000), options.runs, {}, {"API_TOKEN": TOKEN})
        print(f"1 GB: {direct:.0f} ms direct, {swapped:.0f} ms through the helper, which is {direct / swapped:.2f} of the speed")
        print(f"the helper's peak memory: {bench.helper_megabytes():.1f} MB")


if __name__ == "__main__":
    main()
