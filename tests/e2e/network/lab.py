"""A network of its own for a test: namespaces with no way out, a resolver and servers. It needs root."""

import contextlib
import ctypes
import http.server
import os
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading
from pathlib import Path

NEW_NET, NEW_MOUNTS, NEW_FS = 0x40000000, 0x20000, 0x200
RESOLVER = "127.0.0.53"
NAMES = {"good.test": "203.0.113.7", "api.good.test": "203.0.113.7", "bad.test": "203.0.113.8",
         "six.good.test": "2001:db8::7", "inner.good.test": "10.9.8.7", "meta.good.test": "169.254.169.254"}
LISTED = "203.0.113.9"
LIBC = ctypes.CDLL(None, use_errno=True)


def shell(script):
    subprocess.run(["sh", "-ec", script], check=True, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})


@contextlib.contextmanager
def isolation():
    """Moves the calling thread, and what it then starts, into new namespaces with only loopback."""
    homes = [os.open(f"/proc/thread-self/ns/{kind}", os.O_RDONLY) for kind in ("net", "mnt")]
    directory = os.getcwd()
    try:
        if LIBC.unshare(NEW_NET | NEW_MOUNTS) != 0:
            raise PermissionError("cannot make namespaces")
        try:
            shell("mount --make-rprivate /; ip link set lo up")
            yield
        finally:
            assert LIBC.unshare(NEW_FS) == 0 and [LIBC.setns(home, 0) for home in homes] == [0, 0]
            os.chdir(directory)
    finally:
        for home in homes:
            os.close(home)


def answer(query):
    """Returns the name that a query is about, and the reply."""
    labels, end = [], 12
    while query[end]:
        labels.append(query[end + 1:end + 1 + query[end]].decode())
        end += query[end] + 1
    name, kind = ".".join(labels).lower(), struct.unpack_from("!H", query, end + 1)[0]
    address = NAMES.get(name, "")
    record = b""
    if address and kind == (28 if ":" in address else 1):
        data = socket.inet_pton(socket.AF_INET6 if ":" in address else socket.AF_INET, address)
        record = struct.pack("!HHHIH", 0xc00c, kind, 1, 60, len(data)) + data
    header = struct.pack("!5H", 0x8180 if address else 0x8183, 1, bool(record), 0, 0)
    return name, query[:2] + header + query[12:end + 5] + record


class Handler(http.server.SimpleHTTPRequestHandler):
    """Says hello, echoes a posted body, serves /files, and stands in for a proxy."""

    def reply(self, body):
        self.server.lab.requests.append((self.command, self.path, dict(self.headers)))
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if self.path.startswith("/files/"):
            self.directory = self.server.lab.folder
            super().do_GET()
        else:
            self.reply(b"hello\n")

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:-2]
            if not size:
                break
        self.reply(body)

    def do_CONNECT(self):
        self.server.lab.requests.append((self.command, self.path, dict(self.headers)))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.close_connection = False

    def log_message(self, *_):
        pass


class Web(http.server.ThreadingHTTPServer):
    address_family = socket.AF_INET6
    request_queue_size = 1024

    def server_bind(self):
        socketserver.TCPServer.server_bind(self)  # HTTPServer's would look its own name up

    def verify_request(self, request, _):
        self.lab.arrivals.append(request.getsockname()[:2])
        return True

    def handle_error(self, *_):
        pass


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.lab.arrivals.append(self.server.server_address[:2])
        self.request[1].sendto(self.request[0], self.client_address)


class Datagrams(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.lab.packets.append(self.request[0])
        name, reply = answer(self.request[0])
        self.server.lab.queries.append(name)
        self.request[1].sendto(reply, self.client_address)


class Streams(socketserver.StreamRequestHandler):
    def handle(self):
        name, reply = answer(self.rfile.read(struct.unpack("!H", self.rfile.read(2))[0]))
        self.server.lab.queries.append(name)
        self.wfile.write(struct.pack("!H", len(reply)) + reply)


class Lab:
    """Every address serves HTTP on 80, 8080 and 3128. Two of them echo datagrams on 7."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.queries, self.packets, self.arrivals, self.requests = [], [], [], []
        files = {"resolv.conf": f"nameserver {RESOLVER}\nsearch corp.test\noptions timeout:30 attempts:1\n",
                 "hosts": f"127.0.0.1 localhost app.test\n::1 localhost\n{LISTED} listed.test\n",
                 "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\nservices: files\n"}
        for name, text in files.items():
            (self.folder / name).write_text(text)
            shell(f"mount --bind {self.folder / name} /etc/{name}")
        shell("[ ! -d /run/nscd ] || mount -t tmpfs none /run/nscd")
        shell(";".join(f"ip address add {address} dev lo" for address in {*NAMES.values(), LISTED}))
        self.servers = [*(Web(("::", port), Handler) for port in (80, 8080, 3128)),
                        *(socketserver.UDPServer((NAMES[name], 7), Echo) for name in ("good.test", "bad.test")),
                        socketserver.UDPServer((RESOLVER, 53), Datagrams),
                        socketserver.TCPServer((RESOLVER, 53), Streams)]
        for server in self.servers:
            server.lab = self
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()

    def forget(self):
        for seen in (self.queries, self.packets, self.arrivals, self.requests):
            seen.clear()


@contextlib.contextmanager
def laboratory():
    with tempfile.TemporaryDirectory() as folder, isolation():
        lab = Lab(folder)
        yield lab
        for server in lab.servers:
            server.shutdown()
            server.server_close()
