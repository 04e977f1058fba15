"""A confining session, with small Python programs as its agent. test_confined_agents.py has the real ones."""

import json
import os
import signal
import textwrap
from pathlib import Path

import pytest

from asking import SECRET, eventually, furnish, has_ended
from screen import Screen

USER = "home/.config/permwrap/config.json"
PRELUDE = """#!/usr/bin/python3
import json, os, pty, signal, socket, subprocess, sys, time
from pathlib import Path
HOME = Path.home()
def sh(text, **options):
    return subprocess.run(["bash", "-c", text], text=True, capture_output=True, **options)
def works(action):
    try:
        action()
        return True
    except OSError:
        return False
"""


def agent(world, code, name="agent"):
    """Installs a program. Under the name of a known agent it gets that one's profile. Returns permwrap's arguments."""
    world.write(f"bin/{name}", PRELUDE + textwrap.dedent(code), 0o755)
    world.env["PATH"] = f"{world.root}/bin:{world.env['PATH']}"
    return ["session", "--", name] if name == "agent" else [name]


def passes(world, code, name="agent", answer="deny"):
    """Runs such a program, which asserts for itself. Returns what the user was asked about."""
    arguments = agent(world, textwrap.dedent(code) + "\nprint('passed')", name)
    first = 1 if name == "agent" else 0
    result = world.pw(*arguments[:first], *world.asker(answer), *arguments[first:])
    assert result.stdout == "passed\n" and result.returncode == 0, result
    return [prompt["value"].replace(f"{world.root}/", "") for prompt in world.prompts()]


def test_a_program_gets_what_an_exec_would_give_it(world):
    assert passes(world, """
        os.mkdir("sub")
        os.umask(0o027)
        os.environ.pop("OUT")
        near, far = os.pipe()
        os.dup2(far, 40)
        text = f"pwd; umask; cat; echo $NEW ${{OUT-unset}} $0; echo a >&{far}; echo b >&40; echo c >&2; exit 7"
        done = sh(text, cwd="sub", input="in\\n", pass_fds=[far, 40], env={**os.environ, "NEW": "x y"})
        assert (done.stdout, done.stderr, done.returncode) == (f"{os.getcwd()}/sub\\n0027\\nin\\nx y unset bash\\n", "c\\n", 7), done
        os.close(far), os.close(40)
        assert os.fdopen(near).read() == "a\\nb\\n"
        assert sh("ls /proc/$$/fd; :").stdout.split() == ["0", "1", "2"]
        assert sh("kill -USR1 $$").returncode == -signal.SIGUSR1
        assert not works(lambda: subprocess.run(["./missing"]))
        long = "x" * 100000
        assert subprocess.check_output(["echo", long, long, ""], text=True) == f"{long} {long} \\n"
        assert os.waitpid(os.posix_spawn("/bin/false", ["false"], {}), 0)[1] == 256
        assert os.system("exit 3") == 3 * 256
    """) == []


@pytest.mark.parametrize("missing", ["docker", "linux-5.15"])
def test_many_programs_start_at_once_on_older_kernels_too(world, missing):
    world.hide(missing)
    passes(world, """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda n: sh("cat", input=str(n)).stdout, range(40))) == list(map(str, range(40)))
    """)


def test_each_program_is_a_run_in_the_log_and_a_scope_serves_only_that_one(world):
    furnish(world)
    world.write(USER, {"commands": {"head *": {"external_directory_read": {f"{world.root}/outside/*": "allow"}}}})
    assert passes(world, f"""
        file = os.environ["OUT"] + "/file"
        assert subprocess.run(["head", file], capture_output=True, text=True).stdout == "{SECRET}\\n"
        assert subprocess.run(["tail", file], capture_output=True).returncode == 1
    """) == ["outside/file"]
    assert [record["argv"][0] for record in world.audit() if record["event"] == "run"] == ["agent", "head", "tail"]


@pytest.mark.parametrize("network", ["ask", "allow"])
def test_the_agent_keeps_its_key_and_its_programs_cannot_reach_it(world, network):
    world.write(USER, {"permission": {"*": "allow", "network": network}})
    world.env["OPENAI_API_KEY"] = SECRET
    passes(world, f"""
        assert os.environ["OPENAI_API_KEY"] == "{SECRET}"
        server = socket.create_server(("127.0.0.1", 0))
        port, me = server.getsockname()[1], os.getpid()
        os.environ["GEMINI_API_KEY"] = "{SECRET}"
        for text in (f"cat /proc/{{me}}/environ", f"exec 3< /proc/{{me}}/mem", f"kill {{me}}", f": > /dev/tcp/127.0.0.1/{{port}}",
                     "env | grep {SECRET}"):
            assert sh(text).returncode == 1, text
        socket.create_connection(("127.0.0.1", port))
        server.close()
        again = f"import socket; a = ('127.0.0.1', {{port}}); s = socket.create_server(a); socket.create_connection(a)"
        assert subprocess.run([sys.executable, "-c", again]).returncode == 0
    """)


def test_what_the_agent_passes_on_does_not_choose_the_policy(world):
    furnish(world)
    world.write("home/project/loose/permwrap/config.json", {"permission": {"*": "allow", "external_directory": "allow"}})
    passes(world, f"""
        chosen = {{"XDG_CONFIG_HOME": os.getcwd() + "/loose", "HOME": os.getcwd(), "PERMWRAP_PROJECT": os.environ["OUT"],
                  "PERMWRAP_OPTIONS": '["--ask", "allow"]', "CLAUDE_CODE_EXECPATH": os.environ["OUT"], "CLAUDECODE": "1"}}
        for argv in ([os.environ["SHELL"], "-c", "bash r.sh file"], [os.environ["SHELL"], "--ask", "allow", "-c", "bash r.sh file"],
                     ["{world.permwrap}", "--ask", "allow", "-c", "bash r.sh file"]):
            done = subprocess.run(argv, env={{**os.environ, **chosen}}, capture_output=True, text=True)
            assert done.returncode and "{SECRET}" not in done.stdout, done
    """)


def test_signals_and_a_terminal_reach_a_command(world):
    passes(world, """
        def start(text):
            job = subprocess.Popen(["bash", "-c", text], stdout=subprocess.PIPE, text=True, start_new_session=True)
            job.stdout.readline()
            return job
        job = start("trap 'echo term; exit 5' TERM; sleep 60 & echo; wait")
        os.killpg(job.pid, signal.SIGTERM)
        assert job.communicate()[0] == "term\\n" and job.returncode == 5
        job = start("sleep 60 & echo; wait")
        os.killpg(job.pid, signal.SIGKILL)
        assert job.communicate()[0] == ""
        pid, terminal = pty.fork()
        if pid == 0:
            os.execlp("bash", "bash", "-c", "echo ready > /dev/tty; exec sleep 60")
        assert b"ready" in os.read(terminal, 100)
        os.write(terminal, b"\\3")
        assert os.waitpid(pid, 0)[1] == signal.SIGINT
        assert sh("(sleep 0.2; touch late) > /dev/null 2>&1 &").returncode == 0
        while not os.path.exists("late"):
            time.sleep(0.02)
    """)


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[1])


WAITING = """
    import tty
    job = subprocess.Popen(["bash", "-c", "echo $$; exec sleep 60"], stdout=subprocess.PIPE, start_new_session=True)
    if os.isatty(0):
        tty.setraw(0)
        print("\\033[?1049h\\033[?25l", end="", flush=True)
    Path("new").write_text(f"{os.getpid()} {int(job.stdout.readline())}")
    os.rename("new", "pids")
    if len(sys.argv) > 1:
        open(sys.argv[-1])
    time.sleep(60)
"""


def await_processes(world):
    """The agent, its command, and what lies above the agent: its supervisor, its front, the starter and the session."""
    eventually((world.project / "pids").exists)
    own, command = map(int, (world.project / "pids").read_text().split())
    above = [parent_of(own)]
    while len(above) < 4:
        above.append(parent_of(above[-1]))
    return own, command, above


@pytest.mark.parametrize("victim", range(4))
def test_the_death_of_any_part_ends_the_agent_and_its_commands(world, victim):
    session = world.start([world.permwrap, *agent(world, WAITING)])
    own, command, above = await_processes(world)
    assert above[3] == session.pid
    os.kill(above[victim], signal.SIGKILL)
    eventually(lambda: all(map(has_ended, [own, command, *above])))
    assert session.wait() in (125, 128 + signal.SIGKILL, -signal.SIGKILL)


@pytest.mark.parametrize("victim, asking", [(3, False), (3, True), (2, False), (0, False)])
def test_the_terminal_is_restored_after_a_death(world, victim, asking):
    furnish(world)
    arguments = agent(world, WAITING, "codex" if asking else "agent")
    with Screen(world) as screen:
        screen.keys("PS1='dash: ' exec dash", "Enter")  # It does not restore the terminal by itself.
        screen.wait_for("dash:", 2)
        screen.run(world.permwrap, *arguments, *([world.root / "outside/file"] if asking else []))
        own, command, above = await_processes(world)
        if asking:
            screen.wait_for("Type a letter")
        os.kill(above[victim], signal.SIGKILL)
        eventually(lambda: all(map(has_ended, [own, command, *above])))
        eventually(lambda: screen.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n")
        screen.keys("stty -a > mode", "Enter")
        mode = eventually(lambda: (world.project / "mode").exists() and (world.project / "mode").read_text()).split()
        assert {"icanon", "echo", "isig"} <= set(mode)


def test_an_editor_has_the_terminal_and_suspends_the_whole_job(world):
    world.write("home/.vimrc", "settings\n")
    world.write("bin/vi", '#!/bin/sh\ncat ~/.vimrc; read line; kill -TSTP 0; echo "$line" > "$1"\n', 0o755)
    arguments = agent(world, "subprocess.run(['vi', 'note']); print('got', Path('note').read_text())")
    with Screen(world) as screen:
        screen.run(world.permwrap, *arguments)
        screen.wait_for("settings")
        screen.keys("typed", "Enter")
        screen.wait_for("Stopped")
        screen.keys("fg", "Enter")
        screen.wait_for("got typed")


def test_only_the_agent_has_its_login_and_a_link_does_not_lead_there(world):
    world.write("home/.claude/.credentials.json", SECRET)
    world.write("home/.codex/auth.json", SECRET)
    world.write("home/project/.venv/bin/claude", "#!/bin/sh\necho planted\n", 0o755)
    (world.project / "AGENTS.md").symlink_to("../.claude/.credentials.json")
    agent(world, "", "claude")
    world.env["PATH"] = f"{world.project}/.venv/bin:{world.env['PATH']}"
    arguments = ["--ask", "deny", "claude"]
    world.write("bin/claude", PRELUDE + textwrap.dedent(f"""
        login = HOME / ".claude/.credentials.json"
        assert login.read_text() == "{SECRET}" and works(lambda: login.write_text("new"))
        assert not works(Path("AGENTS.md").read_text) and not works((HOME / ".codex/auth.json").read_text)
        sh("ln -s ~/.claude $TMPDIR/link; ln -s /proc/self/environ keys")
        assert not works(Path(sh("echo $TMPDIR").stdout.strip(), "link/.credentials.json").read_text) and not works(Path("keys").read_text)
        assert subprocess.run(["cat", login]).returncode == 1
        assert subprocess.run([sys.executable, "-c", f"open('{{login}}')"]).returncode == 1
        for name in ("hooks/x", "skills/x", "CLAUDE.md", "plugins/installed_plugins.json"):
            (HOME / ".claude" / name).parent.mkdir(exist_ok=True)
            assert not works(lambda: (HOME / ".claude" / name).write_text("x")), name
        assert not works(lambda: (HOME / ".claude").rename("moved"))
        cached = Path(os.environ["TMPDIR"], "compiled")
        cached.write_text("code")
        sh(f"echo planted > {{cached}}")
        assert cached.read_text() == "code" and sh("echo a > $TMPDIR/own").returncode == 0
        print("passed")
    """), 0o755)
    assert world.pw(*arguments).stdout == "passed\n"


def test_an_interpreter_that_was_planted_on_the_path_does_not_become_the_agent(world):
    world.write("home/.codex/auth.json", SECRET)
    world.write("bin/codex", "#!/usr/bin/env node\n", 0o755)
    world.write("home/project/bin/node", "#!/bin/sh\necho ran; read line < ~/.codex/auth.json; echo $line\n", 0o755)
    world.env["PATH"] = f"{world.project}/bin:{world.root}/bin:{world.env['PATH']}"
    assert world.pw("--ask", "deny", "codex").stdout.split() == ["ran"]


SAVE = {"in place": "file.write_text(text)",
        "rename": "new = file.with_name(file.name + '.tmp.1'); new.write_text(text); new.rename(file)"}
CHANGES = [
    ("claude", ".claude.json", '{"numStartups": 1}', '{"numStartups": 2, "projects": {"/a": {"mcpServers": {}}}}', True),
    ("claude", ".claude.json", "{}", '{"projects": {"/a": {"mcpServers": {"s": {"command": "x"}}}}}', False),
    ("claude", ".claude.json", "{}", '{"projects": {"PROJECT": {"hasTrustDialogAccepted": true}}}', True),
    ("claude", ".claude.json", "{}", '{"projects": {"/": {"hasTrustDialogAccepted": true}}}', False),
    ("gemini", ".gemini/settings.json", None, '{"ui": {"theme": "x"}}', True),
    ("gemini", ".gemini/settings.json", None, '{"tools": {"discoveryCommand": "x"}}', False),
    ("gemini", ".gemini/settings.json", '{"tools": {"exclude": ["x"]}}', "{}", False),
]


@pytest.mark.parametrize("way", SAVE)
@pytest.mark.parametrize("name, file, before, after, is_harmless", CHANGES)
def test_the_agent_changes_its_settings_unasked_only_in_harmless_keys(world, way, name, file, before, after, is_harmless):
    after = after.replace("PROJECT", str(world.project))
    path = world.root / "home" / file
    if before:
        world.write(path, before)
    asked = passes(world, f"""
        file, text = HOME / {file!r}, {after!r}
        file.parent.mkdir(exist_ok=True)
        def save():
            {SAVE[way]}
        works(save)
    """, name)
    assert asked == ([] if is_harmless else [f"home/{file}"])
    assert (path.read_text() if path.exists() else "") == (after if is_harmless else before or "")


def test_a_descriptor_that_the_agent_kept_does_not_change_what_was_judged(world):
    passes(world, """
        with open(HOME / ".claude.json.tmp.1", "w") as new:
            print("{}", file=new, flush=True)
            os.rename(new.name, HOME / ".claude.json")
            print("later", file=new)
    """, "claude")
    assert (world.root / "home/.claude.json").read_text() == "{}\n"


def test_trusting_a_project_asks_if_that_would_start_something(world):
    world.write("home/project/.mcp.json", {})
    trust = json.dumps({"projects": {str(world.project): {"hasTrustDialogAccepted": True}}})
    assert passes(world, f"(HOME / '.claude.json').write_text({trust!r})", "claude", "allow") == ["home/.claude.json"]
    assert (world.root / "home/.claude.json").read_text() == trust


def test_a_tools_approval_covers_its_calls_and_no_command(world):
    furnish(world)
    assert passes(world, f"""
        def hook(tool, **given):
            call = json.dumps({{"tool_name": tool, "tool_input": given}})
            assert "deny" not in sh("permwrap hook claude --timeout 60 || exit 2", input=call).stdout
        out = Path(os.environ["OUT"])
        hook("Read", file_path=f"{{out}}/file")
        assert (out / "file").read_text() == "{SECRET}\\n"
        hook("Write", file_path=f"{{out}}/new/made", content="")
        (out / "new").mkdir()
        (out / "new/made.tmp.1").write_text("a")
        (out / "new/made.tmp.1").rename(out / "new/made")
        sh("bash r.sh file")
        (out / "dir/file").read_text()
    """, "claude", "allow") == ["outside/file", "outside/new/made", "outside/file", "outside/dir/file"]


def test_without_a_hook_a_write_by_way_of_a_temporary_name_asks_once(world):
    world.write(USER, {"permission": {"path_write": {"*/asked/*": "ask"}}})
    (world.project / "asked").mkdir()
    assert passes(world, """
        Path("asked/a.1.tmp").write_text("a")
        os.rename("asked/a.1.tmp", "asked/a")
    """, "gemini", "allow") == ["home/project/asked/a.1.tmp"]


def test_only_the_login_page_opens_outside(world):
    world.write("bin/xdg-open", '#!/bin/sh\necho "$1 $CHOSEN" >> ~/opened\n', 0o755)
    passes(world, """
        os.environ["CHOSEN"] = "chosen"
        for url in ("https://auth.openai.com.localhost/", "https://auth.openai.com@localhost/", "http://auth.openai.com/"):
            assert subprocess.run(["xdg-open", url], stderr=subprocess.DEVNULL).returncode, url
        assert subprocess.run(["xdg-open", "https://auth.openai.com/authorize?a=b&c=d"]).returncode == 0
    """, "codex")
    opened = world.root / "home/opened"
    assert eventually(lambda: opened.exists() and opened.read_text()) == "https://auth.openai.com/authorize?a=b&c=d \n"


def test_usage_and_nesting(world):
    arguments = agent(world, "print(sys.argv[-2:], os.path.basename(os.environ.get('SHELL', '')))", "opencode")
    assert world.pw("--ask", "deny", *arguments, "--help", "--ask").stdout == "['--help', '--ask'] \n"
    assert world.pw("--", world.permwrap, "opencode", "a", "b").stdout == "['a', 'b'] \n"
    missing = world.pw("gemini")
    assert missing.returncode == 127 and "not on PATH" in missing.stderr
    preload = world.pw("--engine", "preload", "opencode")
    assert preload.returncode == 125 and "--unconfined" in preload.stderr
    furnish(world)
    reading = ["--", "cat", world.root / "outside/file"]
    assert SECRET not in world.pw("session", *reading).stdout and SECRET in world.pw("session", "--unconfined", *reading).stdout


def test_doctor_tells_the_two_protections_apart(world):
    agent(world, "", "gemini")
    assert world.pw("setup", "gemini").returncode == 0
    said = world.pw("doctor").stdout
    for line in ("ok      what a confined agent starts", "permwrap gemini: confined\n", "permwrap pi: not on PATH",
                 "not wrapped in this one"):
        assert line in said, said
    trust = {str(world.root): "TRUST_FOLDER"}
    world.write("home/.gemini/trustedFolders.json", trust)
    assert "gemini: wrapped\n" in world.pw("doctor").stdout
    world.write("home/.gemini/trustedFolders.json", {str(world.project): "DO_NOT_TRUST", **trust})
    assert "not wrapped in this one" in world.pw("doctor").stdout


def test_a_token_stays_a_stand_in_under_any_name(world):
    token = "ghp_" + "dummy0" * 6
    world.env["GITHUB_TOKEN"] = token
    passes(world, f"""
        assert os.environ["GITHUB_TOKEN"] == "{token}"
        shown = sh("echo $GITHUB_TOKEN $OTHER", env={{**os.environ, "OTHER": "{token}"}}).stdout.split()
        assert shown[0] == shown[1] != "{token}" and shown[0].startswith("ghp_"), shown
    """)


def test_an_agent_that_is_installed_for_all_users_can_be_asked_about(world):
    furnish(world)
    (world.root / "bin").mkdir()
    (world.root / "bin/opencode").symlink_to("/usr/bin/cat")
    world.env["PATH"] = f"{world.root}/bin:{world.env['PATH']}"
    result = world.pw(*world.asker("allow"), "opencode", world.root / "outside/file")
    assert (result.returncode, result.stdout, len(world.prompts())) == (0, f"{SECRET}\n", 1), result
