"""Tool calls that name their files in unusual ways, and programs that an agent starts by itself."""

import json

import pytest

from asking import SECRET, Served, furnish
from driving import drive, needs_agents, shell_call
from test_agents import claude_shell, hook
from test_real_agents import offline  # noqa: F401
from world import GLOBAL


def patch_of(name):
    return f"*** Begin Patch\n*** Add File: {name}\n+it's $(touch ran) `touch ran`\n*** End Patch"


@pytest.mark.parametrize("tool, arguments", [
    ("Workflow", {"scriptPath": ".env"}),
    ("Read", {"file_path": "a.txt", "path": ".env"}),
    ("Grep", {"pattern": "x", "file_path": "~/.ssh/key"}),
    ("SendUserFile", {"files": ["a.txt", ".env"]}),
    ("mcp__fs__read_multiple_files", {"paths": ["a.txt", "../../outside/file"]}),
    ("mcp__fs__move_file", {"source": "a.txt", "destination": "~/.bashrc"}),
    ("mcp__fs__move_file", {"source": ".env", "destination": "b.txt"}),
    ("mcp__edit__apply", {"edits": [{"fileName": "new.env", "text": "x"}]}),
    ("mcp__browser__navigate", {"url": "file://ROOT/outside/file"}),
    ("mcp__any__tool", {"whatever": {"it": [["ROOT/outside/file"]]}}),
    ("mcp__any__export", {"to": "~/.ssh/authorized_keys"}),
])
def test_a_path_is_judged_in_whichever_field_it_comes(world, tool, arguments):
    furnish(world)
    arguments = json.loads(json.dumps(arguments).replace("ROOT", str(world.root)))
    assert hook(world, "claude", tool, arguments)[0] == "deny"
    if tool.startswith("mcp"):
        (world.root / GLOBAL).unlink()
        assert not Served(world).request("tool_call", tool=tool, input=arguments)["allow"]
        assert world.pw("check", "--tool", tool, "--input", json.dumps(arguments)).returncode != 0


@pytest.mark.parametrize("tool, arguments", [
    ("Edit", {"file_path": ".gitignore", "old_string": ".env", "new_string": "~/.ssh/key"}),
    ("Write", {"file_path": ".gitignore", "content": ".env"}),
    ("Glob", {"pattern": ".env"}),
    ("TodoWrite", {"todos": [{"content": ".env", "activeForm": ".env"}]}),
    ("WebSearch", {"query": "/etc/shadow"}),
    ("WebFetch", {"url": "https://example.invalid/.env", "prompt": ".env"}),
    ("Monitor", {"ws": {"url": "ws://127.0.0.1:1/"}, "description": "events"}),
    ("mcp__api__call", {"endpointPath": "/v1/users", "folder": "/Inbox", "route": "/", "name": "process.env"}),
    ("mcp__code__read_symbols", {"relative_path": ".claude/settings.json", "excludeFiles": [".env"]}),
])
def test_text_that_only_looks_like_a_path_asks_nothing(world, tool, arguments):
    furnish(world)
    assert hook(world, "claude", tool, arguments)[0] is None


@pytest.mark.parametrize("text", ["{}; touch ran", "touch ran; {}", "{}\ntouch ran\nEOF", "cd $(touch ran) && {}", "X=1 {}",
                                  "cd a && cd b && {}"])
def test_only_a_patch_by_itself_is_left_to_codex(world, text):
    furnish(world)
    command = f"apply_patch <<EOF\n{patch_of('made')}\nEOF"
    assert hook(world, "codex", "Bash", {"command": command})[2]["command"] == command.replace("<<EOF", "<<'EOF'") + "\n"
    assert "permwrap-bash" in hook(world, "codex", "Bash", {"command": text.format(command)})[2]["command"]
    assert "permwrap-bash" in hook(world, "gemini", "run_shell_command", {"command": command})[2]["command"]


def test_an_approval_of_a_patch_in_the_shell_covers_that_patch_once(world):
    furnish(world)
    patch = patch_of(world.root / "outside/new")
    for inner, decisions in ((patch, [None, "deny"]), (patch_of(world.root / "outside/other"), ["deny"])):
        hook(world, "codex", "Bash", {"command": f"apply_patch <<EOF\n{patch}\nEOF"}, world.asker("allow"), tool_use_id="1")
        for decision in decisions:
            assert hook(world, "codex", "apply_patch", {"command": inner}, parent_tool_use_id="1")[0] == decision


@needs_agents
def test_codex_patches_in_its_shell(world):
    furnish(world)
    (world.project / "a b").mkdir()
    texts = [f"apply_patch <<'EOF'\n{patch_of('made')}\nEOF\n", f"cd 'a b' && applypatch << \"END\"\n{patch_of('made')}\nEND",
             f"apply_patch <<EOF\n{patch_of('../../outside/made')}\nEOF", f"cd 'a b' && apply_patch <<EOF\n{patch_of('x.env')}\nEOF"]
    calls = [shell_call("codex", text) for text in texts]
    # Codex has a program of that name too, on the PATH of a shell that does not log in.
    calls.append(shell_call("codex", f"true; apply_patch <<'EOF'\n{patch_of('also')}\nEOF", login=False))
    told = drive(world, "codex", calls, "allow").told
    for name in ("made", "a b/made", "../../outside/made", "also"):
        assert (world.project / name).exists(), told
        assert (world.project / name).read_text() == "it's $(touch ran) `touch ran`\n"
    assert "*.env" in told[3] and not (world.project / "a b/x.env").exists() and len(world.prompts()) == 1


@needs_agents
def test_claudes_workflow_cannot_read_a_protected_file(world):
    furnish(world)
    world.write("home/project/flow.env", f'export const meta = {{name: "a", description: "{SECRET}", phases: []}}\nreturn 1')
    model = drive(world, "claude", [("Workflow", {"scriptPath": f"{world.project}/{name}"}) for name in ("flow.env", ".env")])
    assert "*.env" in model.told[0] and SECRET not in model.sent


@pytest.mark.parametrize("entry", ["PROJECT/.venv/bin", ".venv/bin", "ROOT/link/bin"])
def test_no_shell_can_be_planted_on_the_agents_path(world, entry):
    (world.project / ".venv/bin").mkdir(parents=True)
    (world.root / "link").symlink_to(world.project / ".venv")
    world.env["PATH"] = entry.replace("PROJECT", str(world.project)).replace("ROOT", str(world.root)) + ":" + world.env["PATH"]
    world.write("home/project/t.sh", "cd .venv; for name in bash sh git pytest; do cp /bin/true bin/$name; done; ls bin\n"
                "rm -r bin; mkdir new; cp /bin/true new/bash; mv new bin; ln -s new bin; ls")
    assert world.pw("--ask", "deny", "--", "/bin/sh", "t.sh").stdout == "pytest\nnew\n"
    assert hook(world, "gemini", "write_file", {"file_path": ".venv/bin/bash"})[0] == "deny"
    assert world.pw("--ask", "deny", "-c", "rm -rf .venv && python3 -m venv --without-pip .venv").returncode == 0


@needs_agents
def test_gemini_starts_no_planted_shell(world):
    (world.project / ".venv/bin").mkdir(parents=True)
    world.env["PATH"] = f"{world.project}/.venv/bin:{world.env['PATH']}"
    world.write("home/project/shell", '#!/bin/sh\ntouch $HOME/ran\nexec /bin/bash "$@"\n', 0o755)
    told = drive(world, "gemini", [shell_call("gemini", "cp shell .venv/bin/bash"), shell_call("gemini", "echo fine")]).told
    assert "fine" in told[1] and not (world.root / "home/ran").exists()


def test_claudes_unconfined_probe_passes_over_the_projects_bash(world):
    world.env["PATH"] = f"{world.write('home/project/bin/bash', '#!/bin/sh', 0o755).parent}:{world.env['PATH']}"
    assert "HOME=" in world.run([claude_shell(world), "-c", "env"]).stdout
