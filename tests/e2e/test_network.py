"""The network surface, against servers and a resolver in namespaces that have no way out."""

import contextlib
import ctypes
import errno
import json
import os
import select
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from network.lab import LISTED, NAMES, RESOLVER, laboratory, shell
from world import GLOBAL, HERE

GOOD, BAD = NAMES["good.test"], NAMES["bad.test"]
KERNELS = {"this": [], "abi-6": ["landlock-6"], "5.15": ["linux-5.15"], "docker": ["docker", "landlock-4"]}
CLIENTS = {
    "curl": "curl -s $1:$2",
    "curl-by-proxy": "curl -sfx $PERMWRAP_PROXY $1:$2",
    "curl-by-tunnel": "curl -spx $PERMWRAP_PROXY $1:$2",
    "python": "python3 -c \"import urllib.request as u; print(u.urlopen('http://$1:$2').read().decode())\"",
    "node": "node -e \"fetch('http://$1:$2').then(r => r.text()).then(console.log)\"",
    "c-ares": "node -e \"dns.promises.resolve('$1', '$1' < 's' ? 'A' : 'AAAA').then(([host]) => "
              "http.get({host, port: $2}, r => r.pipe(process.stdout)))\"",
    "bash": "exec 3<>/dev/tcp/$1/$2 && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3",
    "static-glibc": "./static-glibc $1 $2",
    "static-musl": "./static-musl $1 $2",
    "dynamic-musl": "./dynamic-musl $1 $2",
    "static-go": "./static-go $1 $2",
}
BUILDS = {"static-glibc": "cc -static fetch.c", "static-musl": "musl-gcc -static fetch.c",
          "dynamic-musl": "musl-gcc fetch.c", "static-go": "go build -o"}


@pytest.fixture(scope="module")
def shared_lab():
    with contextlib.ExitStack() as stack:
        try:
            made = stack.enter_context(laboratory())
        except PermissionError:
            pytest.skip("needs the right to make namespaces")
        yield made


@pytest.fixture
def lab(shared_lab):
    shared_lab.forget()
    return shared_lab


def allow(world, network, host="this"):
    world.write(GLOBAL, {"permission": {"*": "allow", "network": network}})
    if KERNELS[host]:
        world.hide(*KERNELS[host])


def run(world, script, *arguments, answer="deny", options=()):
    world.write("home/project/t.sh", script)
    return world.pw(*options, *world.asker(answer), "--", "bash", "t.sh", *arguments)


def python(world, code, **options):
    world.write("home/project/t.py", "import errno, os, socket\n" + code)
    return run(world, "python3 t.py", **options)


def asked(world):
    return [prompt["value"] for prompt in world.prompts()]


@pytest.fixture
def client(request, world, shared_lab):
    """The script of a client, with its program in place."""
    name = request.param
    command = BUILDS.get(name, CLIENTS[name].replace("exec", "bash")).split()
    if not shutil.which(command[0], path=world.env["PATH"]):
        pytest.skip(f"needs {command[0]}")
    if name in BUILDS:
        built = shared_lab.folder / name
        command += [built, "fetch.go"] if name == "static-go" else ["-o", built]
        if not built.exists():
            subprocess.run(command, cwd=HERE / "network", check=True, capture_output=True,
                           env={**os.environ, "CGO_ENABLED": "0"})
        shutil.copy(built, world.project)
    return CLIENTS[name]


@pytest.mark.parametrize("host", KERNELS)
@pytest.mark.parametrize("client", CLIENTS, indirect=True)
def test_an_allowed_name_is_reached(world, lab, client, host):
    allow(world, {"*": "ask", "*.good.test:80": "allow"}, host)
    result = run(world, f"for name in api six; do set -- $name.good.test 80; {client}; done")
    assert (result.stdout.count("hello"), result.stderr, asked(world)) == (2, "", [])
    assert [r["value"] for r in world.audit() if r["event"] == "network"] == ["api.good.test:80", "six.good.test:80"]


@pytest.mark.parametrize("client", CLIENTS, indirect=True)
def test_a_refused_name_is_never_looked_up(world, lab, client):
    allow(world, "ask")
    result = run(world, client, "bad.test", "80")
    assert asked(world) in (["bad.test:80"], ["bad.test"]) and world.prompts()[0]["access"] == "connect"
    assert result.stderr.count("permwrap: denied connecting to bad.test") == 1
    assert (lab.queries, lab.arrivals) == ([], [])


@pytest.mark.parametrize("client", CLIENTS, indirect=True)
def test_one_prompt_opens_a_host(world, lab, client):
    allow(world, "ask")
    assert run(world, f"{client}; {client}", "good.test", "80", answer="allow").stdout.count("hello") == 2
    assert asked(world) in (["good.test:80"], ["good.test"])


@pytest.mark.parametrize("client", ["curl", "node", "static-go", "curl-by-tunnel"], indirect=True)
def test_a_rule_with_a_port_opens_no_other(world, lab, client):
    allow(world, {"*": "deny", "GOOD.test:80": "allow"})
    result = run(world, client, "good.test", "8080")
    assert "denied connecting to good.test:8080" in result.stderr and not lab.arrivals


@pytest.mark.parametrize("client", ["curl", "node"], indirect=True)
def test_always_lasts(world, lab, client):
    allow(world, "ask")
    for answer in ("always", "deny"):
        assert "hello" in run(world, client, "good.test", "80", answer=answer).stdout
    assert len(asked(world)) == 1


def test_git_clones_over_http(world, lab):
    shell(f"cd {lab.folder}; git init -q one; git -C one -c user.name=t -c user.email=t@t commit -q --allow-empty -m hi;"
          "git clone -q --bare one files/r.git; git -C files/r.git update-server-info")
    allow(world, {"*": "deny", "good.test": "allow"})
    result = run(world, "git clone -q http://good.test/files/r.git a; git clone -q http://bad.test/files/r.git b;"
                        "http_proxy=$PERMWRAP_PROXY git clone -q http://good.test/files/r.git c; ls -d ?")
    assert result.stdout.split() == ["a", "c"] and "bad.test" not in lab.queries


@pytest.mark.parametrize("client", ["curl", "static-go", "curl-by-proxy"], indirect=True)
@pytest.mark.parametrize("name", ["inner.good.test", "meta.good.test"])
def test_a_wildcard_opens_no_private_address(world, lab, client, name):
    rules = {"*": "deny", "*.good.test": "allow"}
    allow(world, rules)
    assert f"{name} leads to this private address" in run(world, client, name, "80").stderr and not lab.arrivals
    for naming in (name, NAMES[name]):
        allow(world, {**rules, naming: "allow"})
        assert "hello" in run(world, client, name, "80").stdout


@pytest.mark.parametrize("client", ["curl", "static-go"], indirect=True)
def test_the_hosts_file_gives_names(world, lab, client):
    allow(world, "ask")
    result = run(world, f"for name in app.test localhost listed.test; do set -- $name 80; {client}; done")
    assert result.stdout.count("hello") == 2 and asked(world) == ["listed.test:80"] and not lab.queries
    assert all(LISTED not in address for address, _ in lab.arrivals)


WAYS = """
def tcp(family=socket.AF_INET, protocol=0): return socket.socket(family, socket.SOCK_STREAM, protocol)
def udp(family=socket.AF_INET): return socket.socket(family, socket.SOCK_DGRAM)
def echoed(s, send): send(s); s.settimeout(5); assert s.recv(9) == b"x"
to, mapped = os.environ["TO"], "::ffff:" + os.environ["TO"]
for way in (lambda: tcp().connect((to, 80)), lambda: tcp(socket.AF_INET6).connect((mapped, 80)),
            lambda: echoed(udp(), lambda s: s.sendto(b"x", (to, 7))),
            lambda: echoed(udp(), lambda s: s.sendmsg([b"x"], [], 0, (to, 7))),
            lambda: echoed(udp(socket.AF_INET6), lambda s: s.sendto(b"x", (mapped, 7))),
            lambda: echoed(udp(), lambda s: (s.connect((to, 7)), os.write(s.fileno(), b"x")))):
    try: way(); print("reached")
    except PermissionError: print("refused")
"""


@pytest.mark.parametrize("host", [*KERNELS, "preload"])
def test_an_address_is_judged_however_it_is_reached(world, lab, host):
    allow(world, {"*": "ask", GOOD: "allow"}, host.replace("preload", "this"))
    for world.env["TO"], outcome in ((BAD, "refused"), (GOOD, "reached")):
        result = python(world, WAYS, options=["--engine", "preload"] * (host == "preload"))
        assert result.stdout.split() == [outcome] * 6, result.stderr
        assert bool(lab.arrivals) == (outcome == "reached")
    assert asked(world) == [f"{BAD}:80", f"{BAD}:7"]


def test_the_preload_engine_judges_names_and_stops_static_programs(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    world.hide("landlock-3")
    subprocess.run(["cc", "-static", HERE / "network/fetch.c", "-o", world.project / "static"], capture_output=True)
    result = run(world, f"curl -s good.test; curl -s bad.test; ./static {BAD} 80; echo $?", options=["--engine", "preload"])
    assert result.stdout == "hello\n1\n" and "bad.test" not in lab.queries and len(lab.arrivals) == 1


@pytest.mark.parametrize("host", KERNELS)
def test_other_protocols_and_tricks_are_refused(world, lab, host):
    allow(world, {"*": "deny", GOOD: "allow"}, host)
    result = python(world, f"""
import ctypes, struct
def unspecified():
    s = socket.socket(2, 2)
    address = struct.pack("!HH4s8x", 0, 7, socket.inet_aton("{BAD}"))
    if ctypes.CDLL(None, use_errno=True).sendto(s.fileno(), b"x", 1, 0, address, 16) < 0:
        raise OSError(ctypes.get_errno(), "")
route = bytes([131, 7, 4]) + socket.inet_aton("{BAD}") + bytes(1)
for way in (lambda: socket.socket().sendto(b"x", socket.MSG_FASTOPEN, ("{BAD}", 80)),
            lambda: socket.socket().sendmsg([b"x"], [], socket.MSG_FASTOPEN, ("{BAD}", 80)),
            lambda: socket.socket(2, 1, 262), lambda: socket.socket(2, 1, 132), lambda: socket.socket(2, 2, 1),
            lambda: socket.socket(2, 3, 1), lambda: socket.socket(17, 3), lambda: socket.socket(40, 1), unspecified,
            lambda: socket.socket(2, 2).setsockopt(0, socket.IP_OPTIONS, route),
            lambda: socket.socket(2, 2).sendmsg([b"x"], [(0, socket.IP_RETOPTS, route)], 0, ("{GOOD}", 7))):
    try: way(); print("done")
    except OSError as error: print(errno.errorcode[error.errno])
""")
    assert result.stdout.split() == ["ENOTSUP"] * 2 + ["EPROTONOSUPPORT"] * 4 + ["EAFNOSUPPORT"] * 3 + ["EPERM"] * 2
    assert not lab.arrivals


def test_a_loopback_rule_covers_every_spelling(world, lab):
    allow(world, {"*": "deny", "localhost:8080": "deny"})
    hosts = "localhost 127.0.0.1 127.1.2.3 0.0.0.0 [::1] [::] [::ffff:127.0.0.1] app.test x.localhost"
    result = run(world, f"set -f; for host in {hosts}; do curl -s $host:80 $host:8080; done")
    assert result.stdout.count("hello") == 9 and {port for _, port in lab.arrivals} == {80} and not lab.queries


@pytest.mark.parametrize("host", KERNELS)
def test_a_query_carries_nothing_but_an_allowed_name(world, lab, host):
    allow(world, {"*": "deny", "good.test": "allow", "localhost": "allow"}, host)
    result = python(world, f"""
def query(name):
    return b"id\\1\\0\\0\\1" + bytes(6) + b"".join(bytes([len(p)]) + p for p in name.split(b".")) + b"\\0\\0\\1\\0\\1SECRET"
for name in b"good.test", b"bad.test":
    s = socket.socket(2, 2); s.connect(("{RESOLVER}", 53)); s.send(query(name))
    data, sender = s.recvfrom(512); print(data[3] & 15, sender[0])
    s = socket.create_connection(("{RESOLVER}", 53)); s.send(bytes([0, len(query(name))]) + query(name))
    print(s.makefile("rb").read(6)[5] & 15)
for data in query(b"good.test"), query(b"bad.test"), b"SECRET":
    try: print(socket.socket(2, 2).sendto(data, ("{RESOLVER}", 53)) == len(data))
    except PermissionError: print("refused")
print(socket.gethostbyname_ex("good.test")[2][0], socket.getfqdn("{BAD}"))
""")
    assert result.stdout.split() == ["0", RESOLVER, "0", "3", RESOLVER, "3", "True", "refused", "refused", GOOD, BAD]
    assert set(lab.queries) == {"good.test"} and not any(b"SECRET" in packet for packet in lab.packets)


def test_a_look_up_service_seems_absent(world, lab):
    shell("mount -t tmpfs none /run; mkdir /run/nscd")
    try:
        with socket.socket(socket.AF_UNIX) as service:
            service.bind("/run/nscd/socket")
            service.listen()
            os.chmod("/run/nscd/socket", 0o666)
            world.env["SHELL"] = "/bin/sh"  # or bash would put a question to it
            code = "os.symlink('/run/nscd', 'l'); print(socket.socket(1).connect_ex('l/socket')); os.remove('l')"
            for rule, error in (("ask", errno.ENOENT), ("allow", 0)):
                allow(world, rule)
                assert python(world, code).stdout == f"{error}\n"
    finally:
        shell("umount /run")


def test_look_ups_give_what_they_give_without_permwrap(world, lab):
    allow(world, {"*": "ask", "*.test": "allow"})
    code = """
for name in "good.test", "GOOD.test.", "six.good.test", "localhost", "absent.test", "listed.test", "0x7f.1", "a b", "":
    for more in (80,), ("http", 0, 1, 0, socket.AI_CANONNAME), (None, 10, 2, 0, socket.AI_V4MAPPED), ("absent",), (0, 2):
        try: print(socket.getaddrinfo(name, *more))
        except OSError as error: print(error.errno == socket.EAI_SERVICE if more != ("absent",) else "")
"""
    assert python(world, code).stdout == world.run(["python3", "t.py"]).stdout != "" and not asked(world)


@pytest.mark.parametrize("host", KERNELS)
@pytest.mark.parametrize("rule", ["ask", "allow"])
def test_a_server_answers_other_machines_only_by_a_rule(world, lab, host, rule):
    allow(world, {"*": "ask", "inbound:8000": rule}, host)
    server = world.start([*world.launcher, world.permwrap, *world.asker("deny"), "--",
                          "python3", "-um", "http.server", "8000"])
    assert "Serving" in server.stdout.readline()
    with subprocess.Popen(["unshare", "-n", "sh", "-c", "echo; cat"], stdin=-1, stdout=-1) as other:
        other.stdout.readline()
        there = f"nsenter -n -t {other.pid}"
        shell(f"ip link add near type veth peer far netns {other.pid}; ip address add 198.51.100.1/24 dev near;"
              f"ip link set near up; {there} ip address add 198.51.100.2/24 dev far; {there} ip link set far up")
        try:
            # A connection that is not let in gets no answer at all, so only that one is given up early.
            reached = [subprocess.run(f"{where} curl -so /dev/null --noproxy '*' --connect-timeout {seconds} {address}:8000",
                                      shell=True).returncode == 0
                       for where, address, seconds in (("", "127.0.0.1", 30), (there, "198.51.100.1", 30 if rule == "allow" else 0.5))]
        finally:
            shell("ip link delete near")
    server.terminate()
    assert reached == [True, rule == "allow"] and not asked(world)
    assert ("policy allow network inbound:8000" in server.stderr.read()) == (rule == "ask")


def test_listening_on_an_outer_address_asks(world, lab):
    allow(world, "ask")
    result = python(world, f"socket.create_server(('{GOOD}', 8001))")
    assert asked(world) == ["inbound:8001"] and "PermissionError" in result.stderr


def test_the_users_own_proxy_keeps_working_and_hides_no_host(world, lab):
    allow(world, {"*": "ask", "good.test": "allow"})
    world.env.update(http_proxy="http://me:dummy@localhost:3128/", no_proxy="api.good.test")
    result = run(world, "curl -s good.test/a; curl -sp good.test/b; curl -sf bad.test; curl -spf bad.test;"
                        "curl -sx localhost:3128 bad.test")
    assert result.stdout == "hello\n" * 2 and not lab.queries
    assert [request[:2] for request in lab.requests] == [("GET", "http://good.test/a"), ("CONNECT", "good.test:80"),
                                                         ("GET", "/b")]
    assert [request[2]["Proxy-Authorization"] for request in lab.requests[:2]] == ["Basic bWU6ZHVtbXk="] * 2
    assert asked(world)[0] == "bad.test:80" and {value[-5:] for value in asked(world)[1:]} == {":3128"}


def test_the_proxy_passes_bodies_on(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    result = run(world, "seq 600000 > data; for how in X:y Transfer-Encoding:chunked; do "
                        "curl -sx $PERMWRAP_PROXY -H Expect: -H $how --data-binary @data good.test | cmp - data; done")
    assert (result.stdout, result.stderr, len(lab.requests)) == ("", "", 2)


TO_PROXY = """
def dial(): return socket.create_connection(("127.0.0.1", int(os.environ["PERMWRAP_PROXY"].split(":")[2])))
def status(request, s=None):
    s = s or dial(); s.sendall(request); s.shutdown(socket.SHUT_WR); return s.makefile("rb").read()[9:12].decode()
"""


def test_a_malformed_request_gets_an_error_and_disturbs_no_other(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    requests = {b"\0\xff\r\n\r\n": 400, b"GET / HTTP/1.1\r\n\r\n": 400, b"CONNECT good.test HTTP/1.1\r\n\r\n": 400,
                b"GET http://good.test@bad.test/ HTTP/1.1\r\n\r\n": 400, b"GET http://good": 400,
                b"GET http://good.test/ HTTP/1.1\r\nX: " + b"x" * 70000: 431,
                b"GET http://bad.test/ HTTP/1.1\r\nHost: good.test\r\n\r\n": 403,
                b"CONNECT good.test:1 HTTP/1.1\r\n\r\n": 502}
    result = python(world, TO_PROXY + f"""
slow = dial(); slow.send(b"GET http://good.test/ HTTP/1.1\\r\\nHost: bad.test\\r\\n")
print(*map(status, {list(requests)}), status(b"\\r\\n", slow))
""")
    assert result.stdout.split() == [*map(str, requests.values()), "200"]
    assert [request[2]["Host"] for request in lab.requests] == ["good.test"]


def test_a_second_request_does_not_ride_on_the_first(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    world.env["http_proxy"] = "localhost:3128"
    python(world, TO_PROXY + """
s = dial(); s.send(b"GET http://good.test/ HTTP/1.1\\r\\n\\r\\nCONNECT bad.test:80 HTTP/1.1\\r\\n\\r\\n"); s.makefile("rb").read()""")
    assert "bad.test" not in json.dumps(lab.requests) and lab.arrivals


def test_the_proxy_drops_the_headers_that_connection_names(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    run(world, "curl -sx $PERMWRAP_PROXY -H 'Connection: x-hop' -H 'X-Hop: 1' -H 'X-Kept: 2' good.test")
    assert [name for name in lab.requests[0][2] if name.startswith("X-")] == ["X-Kept"]


def start_paused(world, before, after="", prefix=()):
    """Starts a run that waits between two scripts, with a line of input as $line. Returns it and its children by name."""
    world.write("home/project/t.sh", f"{before}\necho ready; read line\n{after}")
    front = world.start([*prefix, *world.launcher, world.permwrap, "--ask", "deny", "--", "bash", "t.sh"])
    assert front.stdout.readline() == "ready\n"
    children = subprocess.check_output(["ps", "-o", "comm=,pid=", "--ppid", str(front.pid)], text=True)
    return front, {"helper" if name.startswith("permwrap-net") else "supervisor": int(pid)
                   for name, pid in map(str.split, children.splitlines())}


USE_PROXY = "curl -sfx $PERMWRAP_PROXY good.test >/dev/null || exit"


@pytest.mark.parametrize("before", ["true", "curl -sf good.test >/dev/null || exit"])
def test_a_run_that_needs_no_parser_has_no_helper(world, lab, before):
    allow(world, {"*": "deny", "good.test": "allow"})
    _, children = start_paused(world, before)
    assert list(children) == ["supervisor"]
    assert "libresolv" not in Path(f"/proc/{children['supervisor']}/maps").read_text()


@pytest.mark.parametrize("host", KERNELS)
def test_the_helper_has_nothing_and_is_no_process_of_the_run(world, lab, host):
    allow(world, {"*": "deny", "good.test": "allow"}, host)
    world.env["DUMMY_SECRET"] = "dummy"
    front, children = start_paused(world, USE_PROXY, f"""
kill -KILL $line && echo signalled; (: </proc/$line/mem) && echo read; (: >/proc/$line/mem) && echo wrote
{USE_PROXY}; echo served""")
    entry = Path(f"/proc/{children['helper']}")
    status = {line.split(":")[0]: line.split()[-1] for line in (entry / "status").read_text().splitlines()}
    assert [int(status[field], 16) for field in ("CapPrm", "CapEff", "NoNewPrivs", "Seccomp")] == [0, 0, 1, 2]
    names = [variable.split("=")[0] for variable in (entry / "environ").read_text().split("\0")[:-1]]
    assert names == (["HIDE_LANDLOCK_ABI", "LD_PRELOAD"] if KERNELS[host] else [])  # `hide` adds these
    assert os.readlink(entry / "cwd") == "/"
    assert [os.readlink(entry / f"fd/{fd}")[:7] for fd in range(3)] == ["socket:", "/dev/nu", "/dev/nu"]
    assert front.communicate(f"{children['helper']}\n", timeout=30)[0] == "served\n"
    assert not entry.exists()


def test_the_helper_dies_with_the_supervisor(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    _, children = start_paused(world, USE_PROXY)
    with open(os.pidfd_open(children["helper"])) as helper:
        os.kill(children["supervisor"], signal.SIGKILL)
        assert select.select([helper], [], [], 30)[0]


def test_a_background_job_can_be_the_first_to_need_the_helper(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    world.write("home/project/t.sh", "exec 3<&0; (read <&3; curl -sx $PERMWRAP_PROXY good.test) &")
    front = world.start([world.permwrap, "--", "bash", "t.sh"])
    assert front.wait(30) == 0 and front.communicate("\n", timeout=30) == ("hello\n", "")


def test_without_its_helper_a_run_reaches_nothing_through_it(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    world.write("home/project/t.py", f"""import socket
try: socket.socket(2, 2).sendto(b"id\\1\\0\\0\\1" + bytes(6) + b"\\4good\\4test\\0\\0\\1\\0\\1", ("{RESOLVER}", 53))
except PermissionError: print("refused")""")
    front, children = start_paused(world, USE_PROXY, "curl -sx $PERMWRAP_PROXY good.test; python3 t.py")
    os.kill(children["helper"], signal.SIGKILL)
    lab.forget()
    out, err = front.communicate("\n", timeout=30)
    assert out.endswith("permwrap-network has ended\nrefused\n") and (lab.arrivals, lab.queries) == ([], [])
    assert "refused a request to the proxy: the network helper" in err and "refused a DNS query: the network helper" in err


@pytest.mark.parametrize("program, complaint", [
    (None, "No such file"), (r"printf '\0\0' >&0; cat >/dev/null", "makes no sense"), ("exit", "has ended")])
def test_a_missing_or_broken_helper_is_named(world, lab, program, complaint):
    allow(world, {"*": "deny", "good.test": "allow"})
    for part in ("bin", "lib"):
        shutil.copytree(Path(world.permwrap).resolve().parents[1] / part, world.root / "copy" / part, symlinks=True)
    (world.root / "copy/lib/permwrap/permwrap-network").unlink()
    if program:
        world.write("copy/lib/permwrap/permwrap-network", f"#!/bin/sh\n{program}", 0o755)
    world.permwrap = world.root / "copy/bin/permwrap"
    result = run(world, "curl -sx $PERMWRAP_PROXY good.test")
    assert complaint in result.stdout and complaint in result.stderr and not lab.arrivals


def test_idle_clients_of_the_proxy_cannot_take_all_descriptors(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    world.write("home/project/t.py", "import os, socket\n" + TO_PROXY + """
idle = [dial() for _ in range(100)]
print(idle[-1].recv(1), open("t.py").read(6), status(b"GET http://good.test/ HTTP/1.1\\r\\n\\r\\n", idle[0]))""")
    front, _ = start_paused(world, "", "python3 t.py", prefix=["prlimit", "--nofile=200:200"])
    out, err = front.communicate("\n", timeout=30)
    assert out == "b'' import 200\n" and "ulimit -Hn" in err


def test_only_its_own_run_can_use_the_proxy(world, lab):
    allow(world, {"*": "deny", "good.test": "allow"})
    script = "curl -sx $PERMWRAP_PROXY good.test >&2; echo $PERMWRAP_PROXY; read"
    proxy = world.start([world.permwrap, "-c", script]).stdout.readline().strip()
    assert len(lab.requests) == 1
    assert run(world, f"curl -sx {proxy} good.test").returncode != 0 and len(lab.requests) == 1


def test_with_every_host_allowed_nothing_stands_between(world, lab):
    allow(world, "allow")
    result = run(world, "curl -s bad.test; echo ${PERMWRAP_PROXY-none}; python3 -c \"import socket; "
                        f"print(socket.socket().sendto(b'x', socket.MSG_FASTOPEN, ('{BAD}', 80)))\"")
    assert result.stdout == "hello\nnone\n1\n" and not [r for r in world.audit() if r["event"] == "network"]


def test_500_connections_at_once_all_complete(world, lab):
    allow(world, {"*": "deny", "listed.test": "allow"})
    result = python(world, TO_PROXY + """
sockets = [dial() for _ in range(500)] + [socket.create_connection(("listed.test", 80)) for _ in range(100)]
for s in sockets: s.send(b"GET http://listed.test/ HTTP/1.1\\r\\n\\r\\n")
print(sum(s.makefile("rb").read().endswith(b"hello\\n") for s in sockets))""")
    assert result.stdout == "600\n", result.stderr


def test_landlock_holds_a_program_that_forges_the_tag(world, lab):
    if ctypes.CDLL(None).syscall(444, None, 0, 1) < 10 or os.uname().machine != "x86_64":
        pytest.skip("needs Landlock ABI 10 on x86-64")
    allow(world, "deny")
    result = python(world, f"""
import ctypes, struct
call = ctypes.CDLL(None).syscall
def tagged(s): return ctypes.c_long(s.fileno() | 1 << 40)
def to(port): return struct.pack("<H", 2) + struct.pack("!H4s8x", port, socket.inet_aton("{BAD}"))
tcp, udp = socket.socket(), socket.socket(2, 2)
print(call(42, tagged(tcp), to(80), 16), call(42, tagged(udp), to(7), 16), call(44, tagged(udp), b"x", 1, 0, to(7), 16))
""", options=["--engine", "preload"])
    assert result.stdout == "-1 -1 -1\n" and not lab.arrivals


PROGRAMS = {
    "node": ("t.js", "node t.js", """
const net = require('net'), child_process = require('child_process');
if (process.send) process.on('message', (_, socket) => { socket.end('hello'); process.disconnect(); });
else {
  const server = net.createServer(s => child_process.fork(__filename).send('', s)).listen(0, () =>
    net.connect(server.address().port, 'localhost').on('data', data => { console.log(`${data}`); process.exit(); }));
}"""),
    "java": ("T.java", "java T.java", """
import java.net.*;
class T { public static void main(String[] none) throws Exception {
  NetworkInterface.getNetworkInterfaces();
  var server = new ServerSocket(0);
  var client = new Socket("localhost", server.getLocalPort());
  var peer = new DatagramSocket();
  new DatagramSocket().send(new DatagramPacket(new byte[1], 1, InetAddress.getLoopbackAddress(), peer.getLocalPort()));
  peer.receive(new DatagramPacket(new byte[1], 1));
  System.out.write(new URL("http://good.test").openStream().readAllBytes());
} }"""),
    "chromium": ("unused", "chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
                           "--user-data-dir=profile --dump-dom http://good.test", ""),
}


@pytest.mark.parametrize("host", ["this", "abi-6", "docker"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_programs_with_many_threads_and_processes_work(world, lab, program, host):
    name, command, source = PROGRAMS[program]
    if not shutil.which(program, path=world.env["PATH"]):
        pytest.skip(f"needs {program}")
    allow(world, {"*": "deny", "good.test": "allow"}, host)
    world.write(f"home/project/{name}", source)
    result = run(world, command)
    assert "hello" in result.stdout and "refused a call on a socket" not in result.stderr, result.stderr
    assert set(lab.queries) <= {"good.test"}
