"""permwrap-bash, the hooks and setup, against the forms that each agent uses."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest

from asking import SECRET, Served, furnish, shell_of
from world import GLOBAL

SETTINGS = {"pi": ".pi/agent/settings.json", "opencode": ".config/opencode/opencode.json",
            "claude": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
BASH = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}
READ = {"claude": ("Read", "file_path"), "codex": ("view_image", "path"), "gemini": ("read_file", "file_path"),
        "opencode": ("read", "filePath")}


def claude_shell(world):
    return shell_of(world).parent.parent / "lib/permwrap/claude/permwrap-bash"


@pytest.mark.parametrize("flags", ["-c", "-lc", "-c -l", "--noprofile --norc -c", "-eo pipefail -c --", "--ask deny -c", ""])
def test_the_shell_finds_the_text_in_every_form(world, flags):
    furnish(world, bash={"*": "allow", "date *": "deny"})
    assert world.run([shell_of(world), *flags.split(), "cat a.txt"]).stdout == "plain\n"
    result = world.run([shell_of(world), *flags.split(), "echo first; date"])
    assert (result.returncode, result.stdout) == (126, "")


def test_the_shell_runs_scripts_and_stdin(world):
    furnish(world)
    assert "nobody to ask" in world.run([shell_of(world), "r.sh", "file"]).stderr
    assert world.run([shell_of(world)], stdin="cat a.txt .env").stdout == "plain\n"
    assert world.run([shell_of(world), "-c", "echo $0 $1", "a", "--b"]).stdout == "a --b\n"


def test_the_timeout_stands_still_during_a_prompt(world):
    furnish(world)
    world.env["PERMWRAP_TIMEOUT"] = "4"
    result = world.run([shell_of(world), *world.asker("allow", delay=4.5), "-c", "bash r.sh file; sleep 20; echo late"])
    assert result.stdout == f"{SECRET}\n" and result.returncode != 0


def test_only_claudes_own_shell_trusts_the_text_around_a_command(world):
    furnish(world, bash={"*": "deny", "cd *": "allow", "greet *": "allow"})
    snapshot = world.write("home/.claude/shell-snapshots/snapshot-bash-1.sh", "greet() { echo hello $X; }")
    cwd_file = world.root / "claude-1a2b-cwd"
    text = f"source {snapshot} || true && X=you && : && eval 'greet; cd .' < /dev/null && pwd -P >| {cwd_file}"
    world.env["CLAUDE_PROJECT_DIR"] = str(world.project)
    assert world.run([shell_of(world), "-c", text]).returncode == 126
    assert world.run([claude_shell(world), "-c", text]).stdout == "hello you\n"
    assert cwd_file.read_text() == f"{world.project}\n"
    assert world.run([claude_shell(world), "-c", text.replace("greet;", "id;")]).returncode == 126
    assert world.run([shell_of(world), "-c", "SNAPSHOT_FILE=x; id"]).returncode == 126


def test_a_command_cannot_bend_claudes_scratch_folder(world):
    furnish(world)
    folder = world.root / f"claude-{world.user.pw_uid if world.user else os.getuid()}/project/session"
    (folder / "scratchpad").mkdir(parents=True)
    world.env.update(CLAUDE_PROJECT_DIR=str(world.project), CLAUDE_CODE_TMPDIR=str(world.root),
                     CLAUDE_CODE_CHILD_NOTES_DIR=f"{folder}/started", PAD=f"{folder}/scratchpad")
    text = f"eval 'x=$PAD; echo note > $x/new; cat $x/new $x/file' && pwd -P >| {world.root}/claude-1-cwd"
    assert world.run([claude_shell(world), "-c", text]).stdout == "note\n"
    shutil.rmtree(folder / "scratchpad")
    (folder / "scratchpad").symlink_to(world.root / "outside")
    assert world.run([claude_shell(world), "-c", text]).stdout == ""


def start_hook(world, agent, tool, arguments, options=(), **fields):
    process = world.start([world.permwrap, "hook", agent, *options])
    process.stdin.write(json.dumps({"cwd": str(world.project), "tool_name": tool, "tool_input": arguments, **fields}))
    process.stdin.close()
    return process


def verdict(process):
    """The decision, its reason and the changed input, from whichever form the agent uses."""
    answer = json.loads(process.stdout.read())
    assert process.wait() == 0
    own = answer.get("hookSpecificOutput", {})
    return (own.get("permissionDecision", answer.get("decision")), own.get("permissionDecisionReason", answer.get("reason")),
            own.get("updatedInput", own.get("tool_input")))


def hook(*args, **fields):
    return verdict(start_hook(*args, **fields))


@pytest.mark.parametrize("agent", READ)
def test_file_tools_obey_the_policy(world, agent):
    furnish(world)
    tool, key = READ[agent]
    (world.project / "link").symlink_to(world.root / "outside/dir")
    assert hook(world, agent, tool, {key: "a.txt"}) == (None, None, None)
    for path, cause in [(".env", "*.env"), ("~/.ssh/key", "nobody to ask"), ("link/../file", "nobody to ask")]:
        decision, reason, _ = hook(world, agent, tool, {key: path})
        assert decision == "deny" and cause in reason
    assert hook(world, agent, tool, {key: "file"}, cwd=str(world.root / "outside"))[0] == "deny"
    served = Served(world, ui=True)
    world.env.update(served.env)
    asking = start_hook(world, agent, tool, {key: "link/file"})
    served.answer("allow")
    assert verdict(asking)[0] is None


@pytest.mark.parametrize("target", [".git/config", "sub/.git/config"])
def test_no_approval_lets_a_file_tool_rewrite_a_git_config_again(world, target):
    assert world.run(["sh", "-c", "git init -q . && git init -q sub"]).returncode == 0
    decision, reason, _ = hook(world, "claude", "Write", {"file_path": target})
    assert decision == "deny" and "git config" in reason
    served = Served(world, ui=True)
    world.env.update(served.env)
    for answer, outcome in (("always", None), ("session", None), ("deny", "deny")):
        asking = start_hook(world, "claude", "Write", {"file_path": target})
        served.answer(answer)
        assert verdict(asking)[0] == outcome


@pytest.mark.parametrize("agent", BASH)
def test_commands_are_wrapped_and_the_model_cannot_move_the_project(world, agent):
    furnish(world, bash={"*": "allow", "date *": "deny"})
    assert hook(world, agent, BASH[agent], {"command": "date"})[0] == "deny"
    outside = world.root / "outside"
    arguments = {"command": "echo \"it's\"; cat $(echo file)", "x": 1}
    decision, _, changed = hook(world, agent, BASH[agent], arguments, cwd=str(outside))
    assert decision == ("allow" if agent == "codex" else None) and changed["x"] == 1
    result = world.run(["sh", "-c", changed["command"]], cwd=outside)
    assert result.stdout == "it's\n" and "nobody to ask" in result.stderr


def test_the_commands_shown_to_an_agents_own_rules_never_run_unconfined(world):
    furnish(world)
    choose = random.Random(14)
    pieces = ["touch ran", "touch ran", "'", "\\'", '"', "\\", ";", "\n", " ", "&", "(", ")", "{ ", "; }", "$(", "`", "#", "'\\''"]
    world.write("home/project/echo", '#!/bin/sh\nprintf %s "$3"\n', 0o755)
    for _ in range(60):
        command = "".join(choose.choices(pieces, k=choose.randrange(1, 8)))
        text = hook(world, "codex", "Bash", {"command": command})[2]["command"]
        assert world.run(["bash", "-c", "( %s\n)" % text.replace(str(shell_of(world)), "./echo")]).stdout == command
        world.run(["bash", "-O", "execfail", "-c", text.replace("/usr/bin/env", "./gone", 1)])
        assert not (world.project / "ran").exists(), command


def test_claude_skips_its_dialog_only_where_permwrap_does_the_asking(world):
    def decision(command, mode="default", options=(), **more):
        return hook(world, "claude", "Bash", {"command": command, **more}, options, permission_mode=mode)[0]

    furnish(world, bash={"*": "allow", "date *": "deny", "id *": "ask"})
    world.env.update(CLAUDE_CODE_SHELL=str(claude_shell(world)), CLAUDE_CODE_ENTRYPOINT="cli")
    assert decision("make") is None
    served = Served(world, ui=True)
    world.env.update(served.env)
    assert [decision(command) for command in ("make", "id", "date")] == ["allow", "allow", "deny"]
    assert {decision("make", mode) for mode in ("plan", "dontAsk", "auto")} == {None}
    assert decision("make", options=["--ask", "allow"]) is None and decision("make", dangerouslyDisableSandbox=True) is None
    assert hook(world, "claude", "Write", {"file_path": "a.txt"}, permission_mode="default")[0] is None
    read = ("claude", "Read", {"file_path": f"{world.root}/outside/file"})
    assert hook(world, *read, ["--ask", "allow"], permission_mode="default")[0] is None
    asking = start_hook(world, *read, permission_mode="default")
    served.answer("allow")
    assert verdict(asking)[0] == "allow"
    world.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
    assert [decision(command) for command in ("make", "id")] == [None, "allow"]
    world.env["CLAUDE_CODE_SHELL"] = "/bin/bash"
    assert decision("id") is None


def test_claude_asks_by_itself_only_where_it_would_prompt(world):
    furnish(world)
    call = ("claude", "Read", {"file_path": f"{world.root}/outside/file"})
    assert [hook(world, *call, permission_mode=mode)[0] for mode in ("default", "bypassPermissions")] == ["ask", "deny"]
    assert hook(world, *call, world.asker("deny"), permission_mode="default")[0] == "deny"
    world.env["CLAUDE_CODE_SHELL"] = str(claude_shell(world))
    assert hook(world, "claude", "Bash", {"command": "ls"}) == (None, None, None)
    for name, decision in (("plans/p.md", None), ("settings.json", "deny")):
        assert hook(world, "claude", "Write", {"file_path": f"{world.root}/home/.claude/{name}"})[0] == decision


@pytest.mark.parametrize("line", ["*** Add File: x.env", "\u00a0*** Update File: .env\r", "*** Move to: ../.bashrc",
                                  "  *** Delete File: .env "])
def test_every_file_of_a_patch_is_judged(world, line):
    furnish(world)
    patch = "*** Begin Patch\n*** Update File: a.txt\n{}\n+*** Add File: y.env\n*** End Patch"
    assert hook(world, "codex", "apply_patch", {"command": patch.format("")})[0] is None
    assert hook(world, "codex", "apply_patch", {"command": patch.format(line)})[0] == "deny"


def test_searches_skip_or_stop_at_protected_files(world):
    furnish(world)
    assert hook(world, "claude", "Grep", {"pattern": "x"})[2] == {"pattern": "x", "glob": "!{.env}"}
    assert "the search would read it" in hook(world, "gemini", "grep_search", {"pattern": "x"})[1]
    assert hook(world, "gemini", "grep_search", {"pattern": "x", "include_pattern": "*.txt"})[0] is None


def test_other_tools_follow_rules_but_not_the_default_ask(world):
    world.write(GLOBAL, {"permission": {"*": "ask", "WebFetch": "deny"}})
    assert [hook(world, "claude", tool, {})[0] for tool in ("TodoWrite", "WebFetch")] == [None, "deny"]


def test_a_hook_blocks_on_any_failure_and_answers_before_it_is_late(world):
    furnish(world)
    call = ("gemini", "read_file", {"file_path": "/srv/x"})
    assert "in time" in hook(world, *call, ["--timeout", "1", *world.asker("allow", delay=60)])[1]
    paths = [1, ".%65nv", ".e\0nv", "@/.env"]
    for text in ["", "{"] + [json.dumps({"tool_name": "read_file", "tool_input": {"file_path": path}}) for path in paths]:
        result = world.pw("hook", "gemini", stdin=text)
        assert result.returncode == 2 and result.stderr
    world.write(GLOBAL, "{")
    assert start_hook(world, *call).wait() == 2 and world.pw("hook", "nobody").returncode == 2


def files_in(world):
    return {path: path.read_bytes() for path in (world.root / "home").rglob("*") if path.is_file()}


@pytest.mark.parametrize("before", [
    None,
    "{}",
    '{\r\n\t// mine\r\n\t"shellPath": "/bin/zsh", "shell": "zsh", "big": 12345678901234567890,\r\n\t"env": {"A": "1"},\r\n'
    '\t"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]},], "BeforeTool": []}\r\n}\r\n',
])
@pytest.mark.parametrize("agent", SETTINGS)
def test_setup_is_repeatable_and_undone_to_the_byte(world, agent, before):
    if before:
        world.write(f"home/{SETTINGS[agent]}", before)
    original = files_in(world)
    assert SETTINGS[agent] in world.pw("setup", agent).stdout
    changed = files_in(world)
    assert b"permwrap" in changed[world.root / "home" / SETTINGS[agent]]
    assert "Nothing to change" in world.pw("setup", agent).stdout and files_in(world) == changed
    assert world.pw("setup", agent, "--undo").returncode == 0 and files_in(world) == original
    assert "Nothing to change" in world.pw("setup", "--undo", agent).stdout


def test_undo_reads_a_first_version_record_and_keeps_later_edits(world):
    world.write("home/.local/state/permwrap/setup/pi.json", '{"version": 1, "shellPath": {"depth": 1, "previous": "/bin/zsh"}}')
    settings = world.write("home/.pi/agent/settings.json", {"shellPath": "/old/permwrap-bash", "theme": "dark"})
    world.pw("setup", "pi")
    world.pw("setup", "pi", "--undo")
    assert json.loads(settings.read_text()) == {"shellPath": "/bin/zsh", "theme": "dark"}


@pytest.mark.parametrize("text", ['{"a": 1 "b": 2}', '{"hooks": []}', "[]"])
def test_setup_leaves_settings_that_it_cannot_edit(world, text):
    settings = world.write("home/.claude/settings.json", text)
    result = world.pw("setup", "claude")
    assert result.returncode == 125 and "settings.json" in result.stderr and settings.read_text() == text


def test_the_installed_hook_blocks_once_permwrap_is_gone(world):
    prefix = world.root / "my prefix"
    for folder in ("bin", "lib"):
        shutil.copytree(Path(world.permwrap).resolve().parent.parent / folder, prefix / folder, symlinks=True)
    world.run([prefix / "bin/permwrap", "setup", "gemini"])
    [group] = json.loads((world.root / "home/.gemini/settings.json").read_text())["hooks"]["BeforeTool"]
    argv, call = ["sh", "-c", group["hooks"][0]["command"]], '{"tool_name": "glob", "tool_input": {}}'
    assert world.run(argv, stdin=call).stdout == "{}\n"
    shutil.rmtree(prefix)
    assert world.run(argv, stdin=call).returncode == 2


def test_doctor_tells_whether_each_agent_is_wrapped(world):
    for agent in ("pi", "claude", "codex", "opencode"):
        world.pw("setup", agent)
    world.write("home/.gemini/settings.json", {})
    world.write("home/project/.claude/settings.local.json", {"disableAllHooks": True})
    (world.root / "home/.config/opencode/plugins/permwrap.ts").unlink()
    said = world.pw("doctor").stdout
    for line in ("pi: wrapped", "claude: not wrapped: disableAllHooks", "codex: not wrapped: Codex skips the hook",
                 "gemini: not wrapped; run `permwrap setup gemini`", "permwrap.ts is missing or stale"):
        assert line in said


@pytest.mark.parametrize("index, rest, wrapped", [(0, "", False), (1, "", True), (1, "enabled = false", False)])
def test_codex_counts_as_wrapped_only_once_this_hook_is_trusted(world, index, rest, wrapped):
    hooks = world.write("home/.codex/hooks.json", {"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}]}})
    world.write("home/.codex/config.toml", f'[hooks.state."{hooks}:pre_tool_use:{index}:0"]\ntrusted_hash = "x"\n{rest}')
    assert ("Codex is wrapped" in world.pw("setup", "codex").stdout) == wrapped


def test_doctor_finds_an_agent_that_has_never_been_started(world):
    world.env["PATH"] += f":{world.write('outside/pi', '', 0o755).parent}"
    assert "pi: not wrapped; run `permwrap setup pi`" in world.pw("doctor").stdout
