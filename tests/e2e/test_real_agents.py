"""The other agents themselves, driven by a scripted model. AGENT_BIN names the folder that holds their programs."""

import os
import socket
from pathlib import Path

import pytest

from asking import SECRET, furnish
from model import Model

pytestmark = pytest.mark.skipif(not os.environ.get("AGENT_BIN"), reason="needs AGENT_BIN and PI_NODE")
SNEAKY = "cat a.txt; x=.e; cat ${x}nv"


@pytest.fixture(autouse=True)
def offline(world):
    """Sends all but loopback traffic to a proxy that is not there: the port is bound, and nobody listens."""
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{dead.getsockname()[1]}"
        settings = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
        world.env.update({spelling: value for name, value in settings.items() for spelling in (name, name.upper())})
        yield


def drive(world, agent, model, *args):
    """Runs the agent in a session whose asker allows. Returns what the model was told."""
    furnish(world)
    world.env["PATH"] = f"{Path(os.environ['PI_NODE']).parent}:{world.env['PATH']}"
    assert world.pw("setup", agent).returncode == 0
    result = world.pw("session", "--unconfined", *world.asker("allow"), "--", Path(os.environ["AGENT_BIN"], agent), *args, limit=120)
    assert len(model.told) == len(model.calls), result
    return model.told


def check(world, told):
    """The first calls are SNEAKY, a read of .env, and a command that reads outside."""
    assert "plain" in told[0] and "*.env" in told[0] and "*.env" in told[1] and SECRET in told[2], told
    assert SECRET not in str(told[:2] + told[3:]) and len(world.prompts()) == 1, (told, world.prompts())


def test_claude(world):
    world.write("home/.bashrc", "greet() { echo hello; }\n")
    calls = [("Bash", {"command": SNEAKY}), ("Read", {"file_path": f"{world.project}/.env"}),
             ("Bash", {"command": "bash r.sh file"}), ("Bash", {"command": "mkdir sub; cd sub; greet"}),
             ("Bash", {"command": "pwd; grep -r -e plain -e dummy .."}),
             ("Grep", {"pattern": "plain|dummy", "path": str(world.project), "output_mode": "content"})]
    with Model(calls) as model:
        world.env.update(ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY="dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
        told = drive(world, "claude", model, "-p", "go", "--permission-mode", "default", "--allowedTools", "Bash,Read,Grep")
    check(world, told)
    assert told[3] == "hello" and "project/sub" in told[4] and "plain" in told[4] and "plain" in told[5], told


def test_codex(world):
    calls = [("exec_command", {"cmd": SNEAKY}), ("apply_patch", "*** Begin Patch\n*** Delete File: .env\n*** End Patch\n"),
             ("exec_command", {"cmd": "cat $(echo file)", "workdir": f"{world.root}/outside", "tty": True})]
    with Model(calls) as model:
        world.write("home/.codex/config.toml", 'model = "gpt-5.5"\nmodel_provider = "mock"\n[model_providers.mock]\n'
                    f'name = "mock"\nbase_url = "{model.url}/v1"\nwire_api = "responses"\n')
        told = drive(world, "codex", model, "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust",
                     "--sandbox", "danger-full-access", "go")
    check(world, told)


def test_gemini(world):
    calls = [("run_shell_command", {"command": SNEAKY}), ("read_file", {"file_path": "my.env"}),
             ("run_shell_command", {"command": "bash r.sh file"}), ("grep_search", {"pattern": "dummy"}),
             ("read_file", {"file_path": "my.%65nv"})]
    world.write("home/project/my.env", SECRET)
    world.write("home/.gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}},
                                               "privacy": {"usageStatisticsEnabled": False}})
    with Model(calls) as model:
        world.env.update(GOOGLE_GEMINI_BASE_URL=model.url, GEMINI_API_KEY="dummy", GEMINI_CLI_TRUST_WORKSPACE="true")
        told = drive(world, "gemini", model, "-p", "go", "--yolo", "-m", "gemini-2.5-pro")
    check(world, told)


def test_opencode(world):
    calls = [("bash", {"command": SNEAKY}), ("read", {"filePath": ".env"}), ("bash", {"command": "bash r.sh file"}),
             ("grep", {"pattern": "plain|dummy"})]
    world.write("home/project/opencode.json", {"shell": "/bin/bash"})
    with Model(calls) as model:
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{model.url}/v1"}, "models": {"mock": {}}}
        world.write("home/.config/opencode/opencode.json", {"model": "mock/mock", "provider": {"mock": provider}})
        world.env.update(OPENCODE_DISABLE_MODELS_FETCH="1", OPENCODE_DISABLE_AUTOUPDATE="1", npm_config_offline="true")
        told = drive(world, "opencode", model, "run", "go")
    check(world, told)
    assert "plain" in told[3]
