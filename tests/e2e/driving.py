"""Drives any of the five real agents with the scripted model, after `setup` or as `permwrap AGENT`."""

import json
import os
from pathlib import Path

import pytest

from model import Model
from test_pi import prepare as prepare_pi

needs_agents = pytest.mark.skipif(not (os.environ.get("AGENT_BIN") and os.environ.get("PI_CLI")),
                                  reason="needs AGENT_BIN, PI_CLI and PI_NODE")


def shell_call(agent, command, **more):
    tool, key = {"claude": ("Bash", "command"), "codex": ("exec_command", "cmd"),
                 "gemini": ("run_shell_command", "command")}.get(agent, ("bash", "command"))
    return tool, {key: command, **more}


def file_call(agent, path, content=None):
    """A call that reads the file, or writes `content` to it."""
    if agent == "codex":
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
    read, write, key = {"claude": ("Read", "Write", "file_path"), "gemini": ("read_file", "write_file", "file_path"),
                        "opencode": ("read", "write", "filePath"), "pi": ("read", "write", "path")}[agent]
    return (read, {key: str(path)}) if content is None else (write, {key: str(path), "content": content})


def arrange(world, agent, model, confined):
    """Points the agent at the model, and returns its arguments."""
    if agent == "claude":
        world.env.update(ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY="dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
                         CLAUDE_CODE_TMPDIR=str(world.root / "run"))
        return ["-p", "go", "--permission-mode", "default", "--allowedTools", "Bash,Read,Grep,Write,Edit,Workflow,mcp__notes"]
    if agent == "codex":
        world.write("home/.codex/config.toml", 'model = "gpt-5.5"\nmodel_provider = "mock"\n[model_providers.mock]\n'
                    f'name = "mock"\nbase_url = "{model.url}/v1"\nwire_api = "responses"\n')
        by_hand = [] if confined else ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
        return ["exec", "--skip-git-repo-check", *by_hand, "go"]
    if agent == "gemini":
        world.write("home/.gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}},
                                                   "privacy": {"usageStatisticsEnabled": False}})
        world.env.update(GOOGLE_GEMINI_BASE_URL=model.url, GEMINI_API_KEY="dummy", GEMINI_CLI_TRUST_WORKSPACE="true")
        return ["-p", "go", "--yolo", "-m", "gemini-2.5-pro"]
    if agent == "opencode":
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{model.url}/v1"}, "models": {"mock": {}}}
        world.write("home/.config/opencode/opencode.json", {"model": "mock/mock", "provider": {"mock": provider}})
        world.env.update(OPENCODE_DISABLE_MODELS_FETCH="1", OPENCODE_DISABLE_AUTOUPDATE="1", npm_config_offline="true")
        return ["run", "go"]
    world.write("home/.pi/agent/settings.json", {"enableAnalytics": False, "enableInstallTelemetry": False})
    node, cli, *arguments = prepare_pi(world, model)
    (world.root / "bin").mkdir(exist_ok=True)
    (world.root / "bin/pi").symlink_to(cli)
    return [*arguments, "-p", "go"]


def put_on_path(world):
    folders = [world.root / "bin", Path(os.environ["PI_NODE"]).parent, os.environ["AGENT_BIN"], world.env["PATH"]]
    world.env["PATH"] = ":".join(map(str, folders))


def drive(world, agent, calls, answer="deny", confined=False, arguments=()):
    """Returns the model, once every call has been answered. The caller must use the `offline` fixture."""
    put_on_path(world)
    with Model(calls) as model:
        own = [agent, *arrange(world, agent, model, confined), *arguments]
        if confined:
            result = world.pw(*(world.asker(answer) if answer else ["--ask", "deny"]), *own, limit=120)
        else:
            assert world.pw("setup", agent).returncode == 0
            result = world.pw("session", "--unconfined", *world.asker(answer), "--", *own, limit=120)
    assert len(model.told) == len(calls), result
    model.sent = json.dumps(model.requests)
    return model
