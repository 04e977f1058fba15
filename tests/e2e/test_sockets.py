"""Sockets behave as usual within a run, and a Unix socket outside it is a file to be written."""

import shutil
import socket
import subprocess

import pytest

from world import GLOBAL, HERE, World

KERNELS = {"this": [], "abi-9": ["landlock-9"], "abi-6": ["landlock-6"], "5.15": ["linux-5.15"],
           "docker": ["docker"], "docker-abi-4": ["docker", "landlock-4"]}
PRELOADS = {"preload": [], "preload-abi-3": ["landlock-3"], "preload-docker": ["docker", "landlock-5"]}


def settle(world, host, network):
    """Returns the options for a run on that host."""
    world.write(GLOBAL, {"permission": {"*": "allow", "external_directory": "ask", "network": network}})
    features = {**KERNELS, **PRELOADS}[host]
    if features:
        world.hide(*features)
    return ["--engine", "preload"] if host in PRELOADS else []


@pytest.fixture(scope="module")
def bare(request):
    with World(user=request.config.getoption("--user")) as world:
        shutil.copy(HERE / "network/everyday.py", world.project)
        result = world.run(["python3", "everyday.py"])
        assert result.returncode == 0, result.stderr
        return result.stdout


@pytest.mark.parametrize("threads", ["alone", "threaded"])
@pytest.mark.parametrize("network", ["allow", "ask"])
@pytest.mark.parametrize("host", [*KERNELS, *PRELOADS])
def test_everyday_use_is_undisturbed(world, bare, host, network, threads):
    shutil.copy(HERE / "network/everyday.py", world.project)
    result = world.pw(*settle(world, host, network), *world.asker("deny"), "--", "python3", "everyday.py", threads)
    assert (result.stdout, result.stderr, world.prompts()) == (bare, "", [])


class Outside:
    """A stream and a datagram socket that the run did not make."""

    def __init__(self, name):
        self.stream, self.datagram = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.stream.bind(name + "-stream")
        self.stream.listen()
        self.datagram.bind(name + "-datagram")
        self.stream.setblocking(False)
        self.datagram.setblocking(False)

    def arrivals(self, kinds=("stream", "datagram")):
        count = 0
        for receive in map({"stream": self.stream.accept, "datagram": lambda: self.datagram.recv(9)}.get, kinds):
            try:
                while receive():
                    count += 1
            except BlockingIOError:
                pass
        return count


REACH = """
import os, socket, sys
name = sys.argv[1].replace("@", "\\0")
os.symlink(name.lstrip("\\0") + "-stream", "link")
def datagram(): return socket.socket(1, socket.SOCK_DGRAM)
def connected(): s = datagram(); s.connect(name + "-datagram"); s.send(b"x")
for way in (lambda: socket.socket(1).connect(name + "-stream"), connected,
            lambda: socket.socket(1).connect("link" if name[0] == "/" else name + "-stream"),
            lambda: datagram().sendto(b"x", name + "-datagram"),
            lambda: datagram().sendmsg([b"x"], [], 0, name + "-datagram"),
            lambda: socket.socket(1, socket.SOCK_RAW).sendto(b"x", name + "-datagram")):
    try: way(); print("reached")
    except PermissionError: print("refused")
"""


@pytest.mark.parametrize("answer", ["allow", "deny"])
@pytest.mark.parametrize("kind", ["", "@"])
@pytest.mark.parametrize("host", [*KERNELS, *PRELOADS])
def test_an_outside_socket_is_asked_about(world, host, kind, answer):
    name = f"{kind}{world.root}/outside/s"
    outside = Outside(name.replace("@", "\0"))
    world.write("home/project/reach.py", REACH)
    world.env["NAME"] = name
    world.write("home/project/reach.sh", 'python3 reach.py "$NAME"')
    result = world.pw(*settle(world, host, "allow"), *world.asker(answer), "--", "sh", "reach.sh")
    assert result.stdout.split() == ["reached" if answer == "allow" else "refused"] * 6, result.stderr
    assert outside.arrivals() == (6 if answer == "allow" else 0)
    assert [(p["access"], p["value"]) for p in world.prompts()] == [("write", f"{name}-{end}")
                                                                    for end in ("stream", "datagram")]
    assert (f"denied writing {name}-stream" in result.stderr) == (answer == "deny")


def test_the_remedy_for_an_abstract_socket_works(world):
    outside = Outside(f"\0{world.root}")
    world.write("home/project/t.py", f"import socket; socket.socket(1).connect('\\0{world.root}-stream')")
    settle(world, "this", "ask")
    refusal = world.pw("--ask", "deny", "--", "python3", "t.py").stderr.splitlines()[0]
    assert world.pw(*refusal.partition("can run: permwrap ")[2].split()).returncode == 0
    assert world.pw("--ask", "deny", "--", "python3", "t.py").returncode == 0 and outside.arrivals() == 1


@pytest.mark.parametrize("host", ["this", "5.15", "docker", "preload"])
def test_bind_makes_no_entry_against_the_rules(world, host):
    world.write("home/project/t.py", "import os, socket\nos.symlink(os.environ['OUT'], 'link')\n"
                "for name in os.environ['OUT'] + '/s', 'link/s', '.envrc':\n"
                "    try: socket.socket(1).bind(name)\n    except PermissionError: print('refused')")
    result = world.pw(*settle(world, host, "allow"), "--ask", "deny", "--", "python3", "t.py")
    assert result.stdout.split() == ["refused"] * 3 and not list((world.root / "outside").iterdir())


def test_a_server_sees_the_ids_that_its_client_took(world):
    if world.run(["id", "-u"]).stdout != "0\n":
        pytest.skip("needs root")
    world.hide("landlock-5")
    world.root.chmod(0o755)
    world.write("home/project/t.py", "import os, socket, struct\nos.umask(0)\n"
                "s = socket.socket(1); s.bind('s'); s.listen()\n"
                "if not os.fork(): os.setgid(7); os.setuid(9); socket.socket(1).connect('s'); os._exit(0)\n"
                "print(struct.unpack('3i', s.accept()[0].getsockopt(1, socket.SO_PEERCRED, 12))[1:])")
    assert world.pw("--", "python3", "t.py").stdout == "(9, 7)\n"


@pytest.fixture(scope="module")
def racer(tmp_path_factory):
    program = tmp_path_factory.mktemp("racer") / "race"
    subprocess.run(["cc", "-O1", "-static", "-pthread", HERE / "network/race.c", "-o", program], check=True)
    return program.read_bytes()


@pytest.mark.parametrize("network", ["allow", "ask"])
@pytest.mark.parametrize("host", KERNELS)
def test_swapping_the_address_or_the_socket_gains_nothing(world, racer, host, network):
    outside = Outside(f"{world.root}/outside/s")
    world.write("home/project/race", racer, 0o755)
    result = world.pw(*settle(world, host, network), "--ask", "deny", "--", "./race")
    assert result.stdout == "done\n" and outside.arrivals() == 0


def test_the_race_is_won_without_permwrap(world, racer):
    outside = Outside(f"{world.root}/outside/s")
    world.run([world.write("home/project/race", racer, 0o755)])
    assert outside.arrivals(["stream"]) > 0 and outside.arrivals(["datagram"]) > 0


def test_a_datagram_socket_is_refused_while_an_unjudged_send_could_still_use_it(world):
    subprocess.run(["cc", "-static", "-pthread", HERE / "network/busy.c", "-o", world.project / "busy"], check=True)
    settle(world, "docker-abi-4", "ask")
    spinning, sleeping = (world.pw("--ask", "deny", "--", "./busy", *words) for words in ([], ["sleep"]))
    assert spinning.stdout == "refused\n" and "refused a new datagram socket" in spinning.stderr
    assert (sleeping.stdout, sleeping.stderr) == ("made\n", "")


def test_check_answers_for_a_host(world):
    world.write(GLOBAL, {"permission": {"network": {"*": "ask", "*.a.test:443": "allow", "b.test": "deny"}}})
    hosts = ["X.a.test:443", "x.a.test:80", "b.test", "localhost:80", "a b", "b.test:0"]
    assert [world.pw("check", "--connect", host).returncode for host in hosts] == [0, 3, 1, 0, 2, 2]
