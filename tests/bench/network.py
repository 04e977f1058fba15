#!/usr/bin/env python3
"""Times connections to a server on loopback, bare and under permwrap, in alternating runs, and prints ratios."""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Callable

PIECE = bytes(1 << 20)
MEGABYTES = 1000
AT_ONCE = 500
CALLS = 3000


def serve(listener: socket.socket) -> None:
    """Sends each client as many megabytes as it asks for."""
    def send(client: socket.socket) -> None:
        with client:
            for _ in range(int(client.recv(9))):
                client.sendall(PIECE)
    while True:
        threading.Thread(target=send, args=[listener.accept()[0]], daemon=True).start()


def dial(port: int, by_proxy: bool) -> socket.socket:
    proxy = os.environ.get("PERMWRAP_PROXY") if by_proxy else None
    link = socket.create_connection(("127.0.0.1", int(proxy.rpartition(":")[2]) if proxy else port))
    if proxy:
        link.sendall(b"CONNECT 127.0.0.1:%d HTTP/1.1\r\n\r\n" % port)
        assert link.recv(99).startswith(b"HTTP/1.1 200")
    return link


def download(port: int, by_proxy: bool, connections: int, megabytes: int) -> None:
    links = [dial(port, by_proxy) for _ in range(connections)]
    for link in links:
        link.sendall(b"%d" % megabytes)
    buffer = bytearray(len(PIECE))
    for link in links:
        assert sum(iter(lambda: link.recv_into(buffer), 0)) == megabytes * len(PIECE)


def connect_often(_: int) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        for _ in range(CALLS):
            with socket.socket() as client:
                client.setblocking(False)
                client.connect_ex(server.getsockname())
                server.accept()[0].close()


def send_often(_: int) -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        for _ in range(CALLS):
            own.sendto(b"x", own.getsockname())
            own.recv(1)


JOBS: dict[str, Callable[[int], None]] = {
    "1 GB, direct": lambda port: download(port, False, 1, MEGABYTES),
    "1 GB, through the proxy": lambda port: download(port, True, 1, MEGABYTES),
    "500 x 1 MB at once, direct": lambda port: download(port, False, AT_ONCE, 1),
    "500 x 1 MB at once, through the proxy": lambda port: download(port, True, AT_ONCE, 1),
    "3,000 connections": connect_often,
    "3,000 datagrams by sendto": send_often,
}


def compare(permwrap: str, runs: int) -> None:
    listener = socket.create_server(("127.0.0.1", 0), backlog=2 * AT_ONCE)
    threading.Thread(target=serve, args=[listener], daemon=True).start()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        project = Path(home, "project")
        project.mkdir()
        wrappers: list[list[str]] = [[]]
        for rule in ("ask", "allow"):
            Path(home, rule).write_text(json.dumps({"permission": {"*": "allow", "network": rule}}))
            wrappers.append([permwrap, "--config", f"{home}/{rule}", "--"])
        print(f"{'speed, as a share of bare':40}{'bare, ms':>10}{'ask':>8}{'allow':>8}")
        for job in JOBS:
            argv = [sys.executable, os.path.abspath(__file__), "--job", job, "--port", str(listener.getsockname()[1])]
            rounds = [[float(subprocess.check_output([*wrapper, *argv], cwd=project, env={"HOME": home}))
                       for wrapper in wrappers] for _ in range(runs)]
            bare, *wrapped = [float(statistics.median(times)) for times in zip(*rounds)]
            print(f"{job:40}{bare * 1000:10.1f}" + "".join(f"{bare / seconds:8.2f}" for seconds in wrapped), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("permwrap", nargs="?", default="build/bin/permwrap")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--job", help=argparse.SUPPRESS)
    parser.add_argument("--port", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        started = time.perf_counter()
        JOBS[options.job](options.port)
        print(time.perf_counter() - started)
    else:
        compare(os.path.abspath(options.permwrap), options.runs)


if __name__ == "__main__":
    main()
