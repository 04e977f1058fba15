"""Prompts on a real terminal."""

import time

import pytest

from asking import SECRET, eventually, furnish, shell_of
from screen import Screen

READY = "Type a letter"

# A full-screen program: raw mode, its own foreground group, and a thread that takes every key.
RAW = """
import os, signal, subprocess, sys, termios, threading, tty
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
before, group, keys = termios.tcgetattr(0), os.tcgetpgrp(0), []
os.setpgid(0, 0)
os.tcsetpgrp(0, os.getpid())
tty.setraw(0)
raw = termios.tcgetattr(0)
reader = threading.Thread(target=lambda: keys.extend(iter(lambda: os.read(0, 1), b"q")))
reader.start()
said = subprocess.run(sys.argv[1:], capture_output=True, text=True, stdin=subprocess.DEVNULL, start_new_session=True).stdout
print("read", said.strip(), "restored", termios.tcgetattr(0) == raw and os.tcgetpgrp(0) == os.getpid(), flush=True)
reader.join()
termios.tcsetattr(0, termios.TCSANOW, before)
os.tcsetpgrp(0, group)
print("keys", keys)
"""


@pytest.fixture
def screen(world):
    furnish(world)
    world.write("home/project/raw.py", RAW)
    with Screen(world) as made:
        yield made


@pytest.mark.parametrize("in_session", [False, True])
def test_a_prompt_borrows_the_terminal_from_a_raw_program(world, screen, in_session):
    if in_session:
        screen.run(world.permwrap, "session", "--", "python3", "raw.py", shell_of(world), "-c", "bash r.sh file")
    else:
        screen.run(world.permwrap, "--", "python3", "raw.py", "bash", "r.sh", "file")
    screen.wait_for(READY)
    assert f"\n  Wants to read {world.root}/outside/file\n" in screen.text()
    screen.keys("Up", "x", "BSpace", "y", "Enter")
    screen.wait_for(f"read {SECRET} restored True")
    screen.keys("k", "q")
    screen.wait_for("keys [b'k']\nstatus=0")


def test_type_ahead_and_stray_words_answer_nothing(world, screen):
    screen.run(world.permwrap, "-c", "touch started; until [ -e typed ]; do sleep .02; done; bash r.sh file")
    eventually((world.project / "started").exists)
    screen.keys("y", "Enter")
    screen.wait_for("\ny\n")
    world.write("home/project/typed", "")
    screen.wait_for(READY)
    screen.keys("yes and then", "Enter", "y", "Enter")
    screen.wait_for(READY, 2)
    screen.keys("Enter")
    screen.wait_for(READY, 3)
    screen.keys("r", "Enter", "use the copy", "Enter")
    screen.wait_for("the user refused: use the copy")
    assert SECRET not in screen.text()


@pytest.mark.parametrize("command", ["session", "watch"])
def test_a_message_that_is_being_typed_as_the_prompt_appears_answers_nothing(world, screen, command):
    asking = [shell_of(world), "-c", "until [ -e typing ]; do sleep .05; done; bash r.sh file"]
    if command == "watch":
        screen.run(world.permwrap, "watch")
        screen.wait_for("Waiting for prompts")
        world.start(asking)
    else:
        screen.run(world.permwrap, "session", "--", *asking)
    screen.type_slowly(f"touch {world.project}/typing", ["y", "Enter"] * 8)
    screen.wait_for(READY)
    screen.keys("n", "Enter")
    eventually(lambda: [record["answer"] for record in world.audit() if record["event"] == "prompt"] == ["deny"])


@pytest.mark.parametrize("report", ["\x1b]l\\y\r\x1b\\", "\x1b]l\ay\r", "\x1b[M\x7f\x7fy\r", "\x1b[200~y\r\x1b[201~"])
def test_what_the_terminal_reports_is_no_answer(world, screen, report):
    screen.run(world.permwrap, "-c", "bash r.sh file")
    screen.wait_for(READY)
    screen.keys("-H", *(f"{byte:02x}" for byte in report.encode()))
    time.sleep(0.5)
    screen.keys("n", "Enter")
    screen.wait_for("the user refused")


def test_a_command_cannot_keep_the_prompt_off_the_screen(world, screen):
    world.write("home/project/hide.sh", r"""printf '\033[44;45r\033[45H\033[?7l'
        python3 -c 'import termios; termios.tcflow(1, termios.TCOOFF)'; bash r.sh file""")
    screen.run(world.permwrap, "--", "bash", "hide.sh")
    screen.wait_for(READY)
    assert "Wants to read" in screen.tmux("capture-pane", "-p")


def test_ctrl_c_ends_the_run(world, screen):
    screen.run(world.permwrap, "-c", "bash r.sh file dir/file")
    screen.wait_for(READY)
    screen.keys("C-c")
    screen.wait_for("\n$", 1)
    screen.keys("echo back$((1+1))", "Enter")
    screen.wait_for("back2")
    assert screen.text().count(READY) == 1 and SECRET not in screen.text()


def test_an_interactive_shell_does_not_see_its_job_stop(world, screen):
    screen.run(world.permwrap, "--", "env", "PS1=inner>", "HISTFILE=", "bash", "--norc")
    screen.wait_for("\ninner>")
    screen.keys("bash r.sh file; exit", "Enter")
    screen.wait_for(READY)
    screen.keys("y", "Enter")
    screen.wait_for("status=0")
    assert SECRET in screen.text() and "Stopped" not in screen.text()


def test_an_agents_terminal_is_never_asked(world, screen):
    screen.run("env", "PERMWRAP_SESSION=", shell_of(world), "-c", "bash r.sh file")
    screen.wait_for("nobody to ask")


def test_watch_shows_a_detached_run_with_controls_escaped(world, screen):
    world.write("outside/a\x1b[2J\nb", SECRET)
    screen.run(world.permwrap, "watch")
    screen.wait_for("Waiting for prompts")
    run = world.start([world.permwrap, "--", "bash", "r.sh", "a\x1b[2J\nb"])
    screen.wait_for(READY)
    assert r"outside/a\x1b[2J\nb" in screen.text()
    screen.keys("s", "Enter")
    assert run.communicate(timeout=20)[0] == SECRET
    screen.wait_for("Allowed")
    screen.keys("C-c")
    screen.wait_for("status=0")
