"""Servers on loopback that demand a token, the certificates for them, and a proxy that leads only there."""

import base64
import contextlib
import hashlib
import http.server
import json
import os
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from pathlib import Path

TOKEN = "ghp_dummyDUMMY0123456789dummyDUMMY012345"
NAMES = "DNS:localhost,DNS:other.localhost,DNS:api.example.test,DNS:good.test,DNS:*.good.test,IP:127.0.0.1"


def make_certificates(folder):
    """For each of `good` and `bad`: an authority NAME-ca.pem, and a server's NAME.pem with its key."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for name in ("good", "bad"):
        subprocess.run(f"{new} -subj /CN={name} -keyout {name}-ca.key -out {name}-ca.pem -addext keyUsage=keyCertSign && "
                       f"{new} -subj /CN=localhost -keyout {name}.key -out {name}.pem -CA {name}-ca.pem -CAkey {name}-ca.key "
                       f"-addext subjectAltName={NAMES} -addext basicConstraints=CA:FALSE",
                       shell=True, check=True, cwd=folder, capture_output=True)


def token_in(headers):
    scheme, _, given = headers.get("Authorization", "").partition(" ")
    return TOKEN in (base64.b64decode(given).decode().split(":") if scheme.lower() == "basic" else [given])


class Handler(http.server.BaseHTTPRequestHandler):
    """/open and /redirect need no token. /git is git's own server, and the rest are the server's `files`."""
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def serve_git(self, body):
        path, _, query = self.path.partition("?")
        env = {"PATH": os.defpath, "GIT_PROJECT_ROOT": self.server.repositories, "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "me",
               "PATH_INFO": path[len("/git"):], "QUERY_STRING": query, "REQUEST_METHOD": self.command,
               "CONTENT_TYPE": self.headers.get("Content-Type", ""), "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", "")}
        head, _, rest = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout.partition(b"\r\n\r\n")
        self.reply(rest, **dict(line.split(": ", 1) for line in head.decode().split("\r\n")))

    def do_GET(self):
        self.server.requests.append(self)
        self.server.seen.append(self.headers)
        body = self.read_body()
        if self.path.startswith("/redirect?"):
            self.reply(b"", 302, Location=self.path.partition("?")[2])
        elif self.path == "/open":
            self.reply(b"open\n")
        elif not token_in(self.headers):
            self.reply(b"no token\n", 401, **{"WWW-Authenticate": 'Basic realm="test"'})
        elif self.path.startswith("/git/"):
            self.serve_git(body)
        elif self.path == "/echo":
            self.reply(str(self.headers).encode() + body, **{"X-Seen": self.headers["Authorization"]})
        elif self.path == "/sum":
            self.reply(hashlib.sha256(body).hexdigest().encode())
        elif self.path == "/cut":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\npart")
            self.close_connection = True
        elif self.path == "/socket":
            self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n")
            for line in self.rfile:
                self.wfile.write(line.upper())
        else:
            content = self.server.files.get(self.path, b"ok\n")
            kind = "application/json" if isinstance(content, dict) else "text/html"
            self.reply(json.dumps(content).encode() if isinstance(content, dict) else content, **{"Content-Type": kind})

    do_POST = do_PUT = do_TRACE = do_GET

    def log_message(self, *_):
        pass


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256
    context = None

    def finish_request(self, request, address):
        with self.context.wrap_socket(request, server_side=True) if self.context else request as connection:
            super().finish_request(connection, address)

    def handle_error(self, *_):
        pass

    @property
    def host(self):
        return f"localhost:{self.server_address[1]}"

    @property
    def url(self):
        return f"{'https' if self.context else 'http'}://{self.host}"

    def got_token(self):
        return any(TOKEN in str(headers) or token_in(headers) for headers in self.seen)


@contextlib.contextmanager
def serving(handler, certificate=None, address=("127.0.0.1", 0)):
    """`certificate` is a path without its .pem, or None for plain TCP."""
    with Server(address, handler) as server:
        server.seen, server.requests, server.files = [], [], {}
        if certificate:
            server.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.context.load_cert_chain(Path(f"{certificate}.pem"), Path(f"{certificate}.key"))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


class Proxy(Handler):
    """Whatever the host, a tunnel leads to that port on loopback."""

    def do_CONNECT(self):
        self.server.seen.append(self.headers)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while piece := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(piece)
        self.close_connection = True
