"""Daemons that a run starts, and what later runs may learn of them and do to them."""

import os
import shutil
import signal
import socket
from pathlib import Path

import pytest

from asking import SECRET, eventually

SERVER = """import ctypes, os, socket, time
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE
held = open("held")
os.unlink("held")
server = socket.create_server(("127.0.0.1", 0))
open("pid", "w").write(str(os.getpid()))
with open("new", "w") as facts:
    print(os.getpid(), server.getsockname()[1], server.fileno(), held.fileno(), file=facts)
os.rename("new", "facts")
time.sleep(60)
"""
STOPPERS = {
    "lsof": "lsof -ti:{port} | xargs kill",
    "fuser": "fuser -k {port}/tcp",
    "ss": r"kill $(ss -ltnp 'sport = :{port}' | grep -oP 'pid=\K\d+')",
    "netstat": r"kill $(netstat -ltnp | grep -oP ':{port} .* \K\d+(?=/)')",
    "pkill": "pkill -f {name}",
    "pgrep": "kill $(pgrep -f '{name}[.]py')",
    "kill": "kill $(cat pid)",
}


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")


class Server:
    """Listens on loopback and holds a removed file. A run in `folder` leaves it behind, or else no run does."""

    def __init__(self, world, folder="home/project", confined=True):
        self.name, cwd = f"{world.root.name}-server", world.root / folder
        world.write(f"{folder}/{self.name}.py", SERVER)
        world.write(f"{folder}/held", SECRET)
        text = f"MARK={SECRET} python3 {self.name}.py </dev/null >/dev/null 2>&1 &"
        world.run([world.permwrap if confined else "sh", "-c", text], cwd=cwd)
        eventually((cwd / "facts").exists)
        self.pid, self.port, self.socket, self.held = map(int, (cwd / "facts").read_text().split())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.listens():
            os.kill(self.pid, signal.SIGKILL)

    def listens(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0


def sh(world, text, *options):
    return world.pw("--ask", "deny", *options, "-c", text)


def python(world, code):
    world.write("home/project/probe.py", code)
    return sh(world, "python3 probe.py")


def test_ssh_agent_holds_a_key_and_signs_with_it(world):
    needs("ssh-agent")
    result = sh(world, """eval "$(ssh-agent -s)" >/dev/null; trap 'ssh-agent -k | tail -n 1' EXIT
        ssh-keygen -qt ed25519 -N '' -f k && ssh-add -q k && rm k && ssh-add -T k.pub && echo signed""")
    assert result.stdout.startswith("signed\necho Agent pid") and result.stderr == "", result


def test_ssh_agent_serves_later_runs_of_its_project_only(world):
    needs("ssh-agent")
    other = world.write("home/other/a.txt", "").parent
    (other / "agent").write_text(sh(world, "ssh-agent -s | tee agent").stdout)
    try:
        used = sh(world, ". ./agent; ssh-keygen -qt ed25519 -N '' -f k && ssh-add -q k && ssh-add -T k.pub")
        stranger = world.pw("--ask", "deny", "-c", ". ./agent; ssh-add -l || ssh-agent -k", cwd=other)
    finally:
        ended = sh(world, ". ./agent; ssh-agent -k")
    assert used.returncode == 0 and ended.returncode == 0, (used, ended)
    assert stranger.returncode != 0 and "ED25519" not in stranger.stdout


@pytest.mark.parametrize("home", ["$PWD/g", "$TMPDIR/g"])
def test_gpg_agent_makes_a_key_and_serves_later_runs(world, home):
    needs("gpg-agent")
    start = f"export GNUPGHOME={home}; "
    try:
        made = sh(world, start + "mkdir -m 700 $GNUPGHOME; gpg -q --batch --passphrase '' --quick-gen-key t@localhost ed25519")
        used = sh(world, start + "echo text | gpg -q --sign | gpg -q --decrypt")
    finally:
        ended = sh(world, start + "gpgconf --kill gpg-agent; s=$(gpgconf --list-dirs agent-socket); "
                   "while [ -e $s ]; do sleep .02; done; gpg-connect-agent --no-autostart </dev/null")
    assert made.returncode == 0 and "permwrap:" not in made.stderr + used.stderr, (made, used)
    assert used.stdout == "text\n" and "Good signature" in used.stderr and "no gpg-agent running" in ended.stderr


@pytest.mark.parametrize("engine", ["kernel", "preload"])
def test_a_process_that_hides_its_memory_is_judged_like_any_other(world, engine):
    world.write("home/project/a.txt", "plain")
    world.write("outside/file", SECRET)
    world.write("home/project/t.py", "import ctypes, os\nprint(ctypes.CDLL(None).prctl(4, 0, 0, 0, 0), open('a.txt').read())\n"
                "print(open(os.environ['OUT'] + '/file').read())")
    result = sh(world, "python3 t.py", "--engine", engine)
    assert result.stdout == "0 plain\n" and "external_directory" in result.stderr


@pytest.mark.parametrize("tool", STOPPERS)
def test_a_later_run_stops_the_projects_server(world, tool):
    needs(tool)
    with Server(world) as server:
        result = sh(world, STOPPERS[tool].format(**vars(server)))
        assert result.returncode == 0 and "permwrap:" not in result.stderr and "not permitted" not in result.stderr, result
        eventually(lambda: not server.listens())


@pytest.mark.parametrize("confined", [True, False])
def test_a_strangers_server_is_neither_found_nor_stopped(world, confined):
    with Server(world, "home/other", confined) as server:
        for tool in filter(shutil.which, ["lsof", "fuser", "ss", "netstat", "pkill"]):
            sh(world, STOPPERS[tool].format(**vars(server)))
        link = f"/proc/{server.pid}/fd/{server.socket}"
        for look in (f"listdir('{Path(link).parent}')", f"readlink('{link}')", f"stat('{link}')"):
            assert "PermissionError" in python(world, f"import os; os.{look}").stderr, look
        assert server.listens()


def test_of_another_runs_process_only_the_sockets_show(world):
    with Server(world) as server:
        folder = f"/proc/{server.pid}"
        link, held = f"{folder}/fd/{server.socket}", f"{folder}/fd/{server.held}"
        shown = python(world, f"""import os
print(os.readlink('{link}'), os.stat('{server.socket}', dir_fd=os.open('{folder}/fd', os.O_RDONLY)).st_ino, flush=True)
os.system('stat -Lc %i {link}')""")
        assert shown.stdout.split() == [os.readlink(link), *[str(os.stat(link).st_ino)] * 2], shown
        closed = [f"open('{folder}/{name}', 0)" for name in ("mem", "environ", "maps", f"fdinfo/{server.held}")]
        closed += [f"{look}('{path}')" for look in ("readlink", "stat") for path in (held, f"{folder}/cwd")]
        closed += [f"open('{path}', {flags})" for path in (link, held) for flags in (0, "os.O_PATH")]
        closed += [f"open('{server.held}', 0, dir_fd=os.open('{folder}/fd', 0))"]
        for look in closed:
            assert "PermissionError" in python(world, f"import os; os.{look}").stderr, look


def test_a_search_for_a_commands_text_finds_no_process_of_permwraps(world):
    needs("pgrep")
    assert sh(world, f"pgrep -f {world.root.name}-absent").returncode == 1
