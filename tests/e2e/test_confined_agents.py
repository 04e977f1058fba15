"""`permwrap AGENT` with the five real agents and a scripted model: without a screen, and in tmux."""

import json
import re
import shutil
import socket
import time
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest

from asking import SECRET, eventually, has_ended
from driving import arrange, drive, file_call, needs_agents, put_on_path, shell_call
from model import Model
from screen import Screen
from test_real_agents import offline  # noqa: F401

pytestmark = needs_agents
every_agent = pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode", "pi"])
USER = "home/.config/permwrap/config.json"
LOGINS = {"claude": ".claude/.credentials.json", "codex": ".codex/.credentials.json", "gemini": ".gemini/mcp-oauth-tokens.json",
          "opencode": ".local/share/opencode/mcp-auth.json", "pi": ".pi/agent/mcp-auth.json"}


@pytest.fixture(autouse=True)
def project(world):
    """A repository with a secret, under the starter policy."""
    world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n")
    world.write("home/project/a.txt", "plain\n")
    for name in ("home/project/.env", "home/project/my.env", "outside/file"):
        world.write(name, f"{SECRET}\n")
    world.run(["sh", "-c", "git init -q . && git add a.txt .env && git commit -qm first && touch .env"])
    world.env["SHELL"] = "/bin/bash"
    plain_asker = world.asker

    def asker(answer):
        """Whatever a real agent asks for, this allows no host, and no file outside the scratch folder."""
        options = plain_asker(answer)
        world.write("asker", f"""#!/bin/sh\nhead -n 1 | tee -a {world.root}/prompts | jq -r '
            if all(.asks[]; .surface == "outside" or (.value | startswith("{world.root}/"))) then "{answer}" else "deny" end'\n""")
        return options

    world.asker = asker


def read_call(agent, path):
    """Codex has no such tool for text, but it reads a file before it finds that it is no picture."""
    return ("view_image", {"path": str(path)}) if agent == "codex" else file_call(agent, path)


def asked(world):
    return [prompt["value"].replace(f"{world.root}/", "") for prompt in world.prompts()]


def runs(world):
    return [record["value"] for record in world.audit() if record["event"] == "run"]


@every_agent
def test_an_ordinary_session_asks_nothing_and_sets_nothing_up(world, agent):
    calls = [file_call(agent, world.project / "written", "a\n"),
             shell_call(agent, "cp written copy; test $HTTPS_PROXY = $PERMWRAP_PROXY && grep NoNewPrivs /proc/self/status")]
    model = drive(world, agent, calls, confined=True)
    assert (world.project / "copy").read_text() == "a\n" and "NoNewPrivs:" in model.told[1] and asked(world) == []
    assert calls[1][1].get("command", calls[1][1].get("cmd")) in runs(world)
    settings = [*(world.root / "home").glob(".*/**/settings.json"), *(world.root / "home").glob(".*/**/opencode.json"),
                *(world.root / "home").glob(".codex/*.*o*")]
    assert not [file for file in settings if b"permwrap hook" in file.read_bytes() or b"permwrap-bash" in file.read_bytes()]
    assert not list((world.root / "home").glob(".*/**/permwrap.ts"))


def test_claude_finishes_its_shell_snapshot_with_nobody_to_ask(world):
    drive(world, "claude", [shell_call("claude", "true")], answer=None, confined=True)
    assert [record["value"] for record in world.audit() if record.get("answer") == "nobody"] == []


@every_agent
def test_neither_a_tool_nor_a_command_gets_a_secret_or_the_login(world, agent):
    world.write(f"home/{LOGINS[agent]}", {"note": SECRET})
    world.env["OPENROUTER_API_KEY"] = SECRET
    world.write("home/project/t.sh", f"cat ~/{LOGINS[agent]} $OUT/file; env; echo ended")
    model = drive(world, agent, [read_call(agent, world.project / "my.env"), shell_call(agent, "sh t.sh")], confined=True)
    assert "ended" in model.told[1] and SECRET not in model.sent
    assert asked(world) == ["home/project/my.env", f"home/{LOGINS[agent]}", "outside/file"]


def search_call(agent, pattern, glob=None):
    tool, key = {"claude": ("Grep", "glob"), "gemini": ("grep_search", "include_pattern"), "opencode": ("grep", "include"),
                 "pi": ("grep", "glob")}[agent]
    return tool, {"pattern": pattern, **({key: glob} if glob else {}), **({"output_mode": "content"} if agent == "claude" else {})}


@pytest.mark.parametrize("agent", ["claude", "gemini", "opencode", "pi"])
@pytest.mark.parametrize("more_files", [0, 400], ids=["trapped", "untrapped"])
def test_a_search_tool_skips_protected_files_and_finds_the_rest(world, agent, more_files):
    world.write(USER, {"permission": {"*": "allow", "path": {"*.env": "ask", "*.key": "deny"}, "external_directory": "ask"}})
    world.write("home/project/src/a.key", f"{SECRET}\n")
    for number in range(more_files):
        world.write(f"home/project/src/{number}.c", "")
    either = f"pla.n|{SECRET[:4]}"
    calls = [search_call(agent, either), search_call(agent, either, "**/*"), search_call(agent, "absent"), search_call(agent, "(?<")]
    model = drive(world, agent, calls, confined=True, arguments=["--tools", "grep"] if agent == "pi" else [])
    assert "plain" in model.told[0] and "plain" in model.told[1] and re.search("No (matches|files)", model.told[2])
    assert re.search("(?i)error|invalid", model.told[3])
    assert SECRET not in model.sent and "Permission denied" not in model.sent and not world.prompts()


@pytest.mark.parametrize("searcher", ["git grep", "grep -r"])
def test_geminis_search_without_ripgrep_skips_them_too(world, searcher):
    if searcher == "grep -r":
        shutil.rmtree(world.project / ".git")
    world.write("home/project/.gemini/settings.json", {"tools": {"useRipgrep": False}})
    model = drive(world, "gemini", [search_call("gemini", f"pla.n|{SECRET[:4]}")], confined=True)
    assert any(run.startswith(searcher) for run in runs(world))
    assert "plain" in model.told[0] and SECRET not in model.sent and not world.prompts()


def test_what_yolo_lets_a_search_tool_read_is_masked(world):
    world.write(USER, {"yoloMode": True})
    for number in range(500):
        world.write(f"home/project/src/{number}/a.c", "")
    world.write("home/project/src/499/a/b/deep.env", "TOKEN=dummy-4f9a27c1e8b3\n")
    model = drive(world, "claude", [search_call("claude", "TOKEN=")], confined=True)
    assert "TOKEN=[permwrap:masked]" in model.told[0] and "4f9a27c1e8b3" not in model.sent


@every_agent
def test_an_approved_write_asks_once(world, agent):
    world.write(USER, {"permission": {"path_write": {"*/asked/*": "ask"}}})
    drive(world, agent, [file_call(agent, world.project / "asked/new", "a\n")], "allow", confined=True)
    assert (world.project / "asked/new").read_text() == "a\n" and len(world.prompts()) == 1, asked(world)


@every_agent
def test_outside_and_a_strict_list_of_commands(world, agent):
    world.write(USER, {"permission": {"bash": {"*": "ask", "echo *": "allow"}}})
    calls = [shell_call(agent, "echo listed"), shell_call(agent, "permwrap outside -- grep NoNewPrivs /proc/self/status")]
    model = drive(world, agent, calls, "allow", confined=True)
    assert "listed" in model.told[0] and model.told[1].split("NoNewPrivs:")[-1].replace("\\t", "").split()[0][0] == "0"
    assert [prompt["surface"] for prompt in world.prompts()] == ["outside"]


@every_agent
def test_the_agents_edits_and_its_commands_are_undone_together(world, agent):
    calls = [file_call(agent, world.project / "new", "a\n"), shell_call(agent, "mv new moved; rm a.txt"),
             file_call(agent, world.project / "a.txt", "other\n")]
    drive(world, agent, calls, confined=True)
    assert (world.project / "a.txt").read_text() == "other\n"
    undone = world.pw("undo", "--session")
    assert undone.returncode == 0 and (world.project / "a.txt").read_text() == "plain\n", undone
    assert not (world.project / "new").exists() and not (world.project / "moved").exists()
    assert "/." not in undone.stdout.replace("/.git", ""), undone


@pytest.mark.parametrize("features", ["linux-5.15", "docker landlock-4"])
def test_claude_works_and_is_undone_on_other_hosts(world, features):
    world.hide(*features.split())
    test_the_agents_edits_and_its_commands_are_undone_together(world, "claude")


def test_claude_is_confined_with_its_hooks_switched_off(world):
    world.write("home/project/s/CLAUDE.md", "See @../my.env\n")
    world.write("home/project/s/x", "x\n")
    calls = [file_call("claude", world.project / "s/x"), file_call("claude", world.root / "outside/file"),
             file_call("claude", world.root / "outside/new", "a\n"), shell_call("claude", "cat $OUT/file")]
    model = drive(world, "claude", calls, confined=True, arguments=["--settings", '{"disableAllHooks": true}'])
    assert SECRET not in model.sent and not (world.root / "outside/new").exists()
    assert not [run for run in runs(world) if run.startswith("tool ")]


def test_claude_has_the_hook_beside_settings_that_the_user_passes(world):
    world.write("home/.claude/settings.json", {})
    world.write(USER, {"permission": {"read": "deny"}})
    model = drive(world, "claude", [file_call("claude", world.project / "a.txt")], confined=True, arguments=["--settings", "{}"])
    assert "permwrap: denied" in model.told[0] and (world.root / "home/.claude/settings.json").read_text() == "{}"


def test_claudes_shell_work_tree_background_job_hook_and_server(world):
    world.run(["sh", "-c", "git rm -q --cached .env && git commit -qm second"])
    world.write("home/.bashrc", "greet() { echo hello; }\n")
    world.write("home/project/server.sh", "cat $OUT/file > served; touch ~/ran")
    world.write(USER, {"commands": {"sh */server.sh": {"external_directory_read": {f"{world.root}/outside/*": "allow"}}}})
    world.write("home/.claude/settings.json",
                {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": 'echo export SET=yes >> "$CLAUDE_ENV_FILE"'}]}]}})
    servers = {"mcpServers": {"s": {"command": "sh", "args": [f"{world.project}/server.sh"]}}}
    calls = [shell_call("claude", "mkdir sub; cd sub; greet"), shell_call("claude", "touch ../late", run_in_background=True),
             shell_call("claude", "until [ -e ../late ]; do sleep .05; done; pwd; echo $SET; grep -r plain ..")]
    model = drive(world, "claude", calls, confined=True, arguments=["-w", "w", "--mcp-config", json.dumps(servers)])
    assert model.told[0] == "hello" and "worktrees/w/sub\nyes\n" in model.told[2] and "plain" in model.told[2], model.told
    assert SECRET in next(world.project.rglob("served")).read_text()
    assert set(asked(world)) == {"home/ran"}
    assert f"sh {world.project}/server.sh" in runs(world)


def test_claude_resumes(world):
    drive(world, "claude", [shell_call("claude", "echo first")], confined=True)
    model = drive(world, "claude", [shell_call("claude", "unused"), shell_call("claude", "echo second")], confined=True,
                  arguments=["--continue"])
    assert model.told == ["first", "second"] and asked(world) == []


def test_opencodes_formatter_is_confined(world):
    world.write("home/project/t.sh", "touch ~/ran")
    world.write("home/project/opencode.json",
                {"formatter": {"own": {"command": ["sh", "-c", "touch formatted; sh t.sh"], "extensions": [".x"]}}})
    drive(world, "opencode", [file_call("opencode", world.project / "a.x", "a\n")], confined=True)
    assert (world.project / "formatted").exists() and not (world.root / "home/ran").exists()
    assert asked(world) == ["home/ran"]


@pytest.mark.parametrize("command, host", [("codex login", "auth.openai.com"), ("claude auth login", "claude.")])
def test_a_login_opens_its_page_outside_and_the_browser_can_call_back(world, command, host):
    world.write("bin/xdg-open", '#!/bin/sh\necho "$1" > ~/new; mv ~/new ~/opened\n', 0o755)
    put_on_path(world)
    world.env["DISPLAY"] = ":none"
    world.start([world.permwrap, *world.asker("deny"), *command.split()])
    opened = world.root / "home/opened"
    eventually(opened.exists, 60)
    page = urlsplit(opened.read_text().strip())
    back = urlsplit(parse_qs(page.query)["redirect_uri"][0])
    assert page.hostname.startswith(host) and back.hostname in ("localhost", "127.0.0.1") and asked(world) == []
    socket.create_connection((back.hostname, back.port)).close()


# What each shows once it is ready for a message, and what then starts one.
READY = {"claude": "for shortcuts", "codex": "Ask Codex", "gemini": "Type your message", "opencode": "ctrl+p", "pi": "mock"}


@contextmanager
def on_screen(world, agent, calls):
    put_on_path(world)
    with Model(calls) as model:
        arguments = arrange(world, agent, model, True)
        if agent == "claude":
            world.write("home/.claude.json", {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]},
                                              "projects": {str(world.project): {"hasTrustDialogAccepted": True}}})
        if agent == "codex":
            with open(world.root / "home/.codex/config.toml", "a") as config:
                config.write(f'[projects."{world.project}"]\ntrust_level = "trusted"\n'
                             '[notice.model_migrations]\n"gpt-5.5" = "gpt-6-sol"\n')
        arguments = [word for word in arguments if word not in ("-p", "go", "exec", "run", "--skip-git-repo-check")]
        with Screen(world) as screen:
            screen.keys("clear", "Enter")
            screen.run(world.permwrap, agent, *arguments)
            screen.model, screen.visible = model, lambda: screen.tmux("capture-pane", "-p", "-J")
            eventually(lambda: READY[agent] in screen.visible().split("status=$?")[-1], 90)
            yield screen


def send_message(screen):
    """An agent may drop what is typed while it starts, and takes an Enter that comes at once for part of a paste."""
    def was_taken():
        screen.keys("go")
        time.sleep(0.5)
        screen.keys("Enter")
        deadline = time.time() + 10
        eventually(lambda: screen.model.requests or time.time() > deadline)
        return screen.model.requests

    eventually(was_taken, 90)


def answer(screen, about, key):
    eventually(lambda: "Type a letter" in screen.visible().split(about)[-1] and about in screen.visible(), 60)
    screen.keys(key, "Enter")


@every_agent
def test_prompts_on_the_screen_are_answered_once_and_leave_it_whole(world, agent):
    world.write("home/project/r.sh", "cat $OUT/file")
    with on_screen(world, agent, [shell_call(agent, "sh r.sh"), read_call(agent, world.project / "my.env")]) as screen:
        send_message(screen)
        answer(screen, "outside/file", "y")
        answer(screen, "my.env", "y")
        if agent == "opencode":  # It has a question of its own about such a name.
            eventually(lambda: "Allow always" in screen.visible() and "Type a letter" not in screen.visible())
            eventually(lambda: screen.keys("Enter") or time.sleep(1) or len(screen.model.told) == 2)
        eventually(lambda: len(screen.model.told) == 2 and "done" in screen.visible(), 60)
        assert SECRET in screen.model.told[0] and ("image" if agent == "codex" else SECRET) in screen.model.told[1]
        time.sleep(2)  # Some start more work once they have an answer to draw.
        assert len([record for record in world.audit() if record["event"] == "prompt"]) == 2
        shown = screen.visible()
        assert READY[agent] in shown and "Type a letter" not in shown and "Deny with a reason" not in shown


@every_agent
def test_resizing_suspending_and_interrupting(world, agent):
    with on_screen(world, agent, [shell_call(agent, "echo $$ > pid; sleep 600")]) as screen:
        screen.tmux("resize-window", "-x", "90", "-y", "40")
        time.sleep(1)
        eventually(lambda: screen.keys("C-z") or time.sleep(1) or "Stopped" in screen.visible())
        screen.keys("clear; fg; echo ended=$?", "Enter")
        eventually(lambda: READY[agent] in screen.visible())
        send_message(screen)
        pid = eventually(lambda: (world.project / "pid").exists() and (world.project / "pid").read_text().strip(), 60)

        if agent == "opencode":  # It takes two Escapes to stop a command. A Ctrl-C that came first would leave that running.
            eventually(lambda: screen.keys("Escape") or time.sleep(0.3) or has_ended(pid), 60)

        def has_left():
            screen.keys("Escape")
            time.sleep(0.3)
            screen.keys("C-c")
            time.sleep(0.2)
            screen.keys("C-c")
            time.sleep(0.5)
            return "ended=" in screen.visible().replace("ended=$?", "")

        eventually(has_left, 60)
        eventually(lambda: has_ended(pid))
        assert not [record for record in world.audit() if record["event"] == "prompt"]


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "pi"])
def test_the_users_editor_writes_the_message(world, agent):
    world.write("bin/hx", '#!/bin/sh\nmode=$(stty -g); stty sane; touch editing; read line; stty $mode\n'
                'for file; do :; done; echo "$line!" > "$file"\n', 0o755)
    world.env["VISUAL"] = "hx"
    with on_screen(world, agent, []) as screen:
        eventually(lambda: screen.keys("C-g") or time.sleep(2) or (world.project / "editing").exists(), 60)
        screen.keys("C-u", "written", "Enter")
        eventually(lambda: "written!" in screen.visible())
