"""Ordinary uses of sockets, within one run. It prints the same with and without permwrap."""

import array
import asyncio
import errno
import os
import select
import signal
import socket
import struct
import sys
import threading
import time
from socket import AF_INET, AF_UNIX, SOCK_DGRAM, SOL_SOCKET

# A minimal system has no hosts file, and would ask its resolver.
LOOPBACK = "localhost" if os.path.exists("/etc/hosts") else "127.0.0.1"


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


def unix(kind=socket.SOCK_STREAM):
    return socket.socket(AF_UNIX, kind)


def listening(name):
    server = unix()
    server.bind(name)
    server.listen()
    return server


def paths():
    os.makedirs("d/e")
    os.symlink("d", "link")
    os.umask(0o027)
    for name in ("s", "./d/../d/s", "link/e/s", os.path.abspath("absolute"), "x" * 107):
        with listening(name) as server, unix() as client:
            client.connect(name)
            user = struct.unpack("3i", server.accept()[0].getsockopt(SOL_SOCKET, socket.SO_PEERCRED, 12))[1]
            yield server.getsockname() == client.getpeername() == name, oct(os.stat(name).st_mode), user
    with listening(f"/proc/self/fd/{os.open('d', os.O_PATH)}/far"), unix() as client:
        yield client.connect("d/far")


def errors():
    open("file", "w").close()
    with listening("taken") as server, unix() as other:
        yield [outcome(other.bind, name) for name in ("taken", "file", "absent/s", "file/s")]
        yield [outcome(other.connect, name) for name in ("absent", "file", "\0absent", "taken", "taken")]
        yield outcome(server.listen, 5)


def abstract():
    name = f"\0permwrap-test-{os.getpid()}"
    for wanted in (name, name, ""):
        with listening(wanted) as server, unix() as client:
            yield client.connect(server.getsockname())


def datagrams():
    for family, near, far in ((AF_UNIX, "near", "far"), (AF_INET, ("127.0.0.1", 0), ("0.0.0.0", 0))):
        with socket.socket(family, SOCK_DGRAM) as one, socket.socket(family, SOCK_DGRAM) as other:
            one.bind(near)
            other.bind(far)
            one.sendto(b"to", other.getsockname())
            one.sendmsg([b"m", b"", b"sg"], [], 0, other.getsockname())
            one.connect(other.getsockname())
            one.sendmsg([b"pe", b"er"])
            one.send(b"")
            yield [(data, sender == one.getsockname()) for data, sender in (other.recvfrom(9) for _ in range(4))]
            yield outcome(one.sendto, b"x" * (1 << 20), other.getsockname())


def descriptors():
    idle = socket.socket(AF_INET, SOCK_DGRAM)  # a send that is let through could be given this one
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET, SOCK_DGRAM):
        one, other = socket.socketpair(AF_UNIX, kind)
        source, sink = os.pipe()
        socket.send_fds(one, [b"a", b"b"], [sink])
        os.close(sink)
        data, (received,), _, _ = socket.recv_fds(other, 9, 1)
        os.write(received, b"piped")
        os.close(received)
        yield data, os.read(source, 9), os.read(source, 9)
        yield outcome(one.sendmsg, [b"a"], [(SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [999]))])
        yield one.sendmsg([b"c"], [(SOL_SOCKET, socket.SCM_CREDENTIALS,
                                    struct.pack("3i", os.getpid(), os.getuid(), os.getgid()))])
        one.close()
        other.close()
    idle.close()


def long_write():
    one, other = socket.socketpair()
    parts = [os.urandom(700_001), os.urandom(900_000)]
    got = []
    reader = threading.Thread(target=lambda: got.append(other.makefile("rb").read(1_600_001)))
    reader.start()
    yield one.sendmsg(parts)
    reader.join()
    yield got == [b"".join(parts)]
    other.close()
    yield outcome(one.sendmsg, [b"a", b"b"])


def interrupted():
    def stop(*_):
        raise OSError(errno.EINTR, "")
    signal.signal(signal.SIGALRM, stop)
    with unix() as server, unix() as first, unix() as second:
        server.bind("full")
        server.listen(0)
        first.connect("full")
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        yield outcome(second.connect, "full")


def tcp():
    with socket.socket() as server, socket.socket() as client:
        server.bind(("127.0.0.1", 0))
        address = server.getsockname()
        yield outcome(socket.create_connection, address)
        server.listen()
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.setblocking(False)
        yield outcome(client.connect, address)
        select.select([], [client], [])
        yield outcome(client.connect, address) in (None, "EISCONN"), outcome(client.connect, address)
        yield client.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY), client.sendmsg([b"a", b"b"])
        client.close()
        yield server.accept()[0].makefile("rb").read()


def event_loop():
    async def echo(reader, writer):
        writer.write(await reader.readline())
        writer.close()

    async def talk():
        async with await asyncio.start_server(echo, "", 0, family=AF_INET) as server:
            reader, writer = await asyncio.open_connection(LOOPBACK, server.sockets[0].getsockname()[1])
            writer.writelines([b"he", b"llo\n"])
            return await reader.read()
    yield asyncio.run(talk())
    yield socket.if_nameindex()[0]


if sys.argv[1:] == ["threaded"]:
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()
for use in (paths, errors, abstract, datagrams, descriptors, long_write, interrupted, tcp, event_loop):
    print(use.__name__, *use())
