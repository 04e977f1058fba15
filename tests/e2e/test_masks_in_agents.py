"""What the model of each real agent is sent, when commands, files and an MCP server hold secrets."""

import json

import pytest

from driving import drive, file_call, needs_agents, shell_call
from test_masks import MASK, OTHER, VALUE
from test_real_agents import offline  # noqa: F401

pytestmark = needs_agents
IN_URL = "s3cretInUrl"


@pytest.fixture(params=[False, True], ids=["set-up", "confined"])
def confined(request):
    return request.param


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode", "pi"])
def test_no_secret_reaches_the_model(world, agent, confined):
    world.env["PAYMENTS_SECRET_KEY"] = OTHER
    world.write("home/project/.env", f"PORT=3000\nSTRIPE={VALUE}\n")
    world.write("home/project/app.log", f"port 3000, using {VALUE}\n")
    setup = ("git init -q; touch -d yesterday .env; git add -f .env; git -c user.name=a -c user.email=a@b commit -qm oops; "
             f"git remote add origin https://me:{IN_URL}@example.invalid/r.git")
    assert world.run(["sh", "-c", setup]).returncode == 0
    calls = [shell_call(agent, "git log -p; git remote -v"),
             shell_call(agent, "printenv PAYMENTS_SECRET_KEY | tee copy >&2; exit 3"),
             shell_call(agent, "cat app.log") if agent == "codex" else file_call(agent, world.project / "app.log"),
             file_call(agent, world.project / "new", f"KEY={MASK}\n"),
             shell_call(agent, f"echo '{MASK}' > new")]
    model = drive(world, agent, calls, confined=confined)
    assert not [secret for secret in (VALUE, OTHER, IN_URL) if secret in model.sent], model.told
    expected = [f"STRIPE={MASK}", MASK, f"port 3000, using {MASK}", "hides a secret", "hides a secret"]
    assert all(part in told for part, told in zip(expected, model.told)), model.told
    assert (world.project / "copy").read_text() == f"{OTHER}\n" and not (world.project / "new").exists()
    assert not world.prompts()


@pytest.mark.parametrize("tty", [False, True])
def test_codex_gets_masks_from_a_command_that_still_runs(world, tty, confined):
    world.env["A_PASSWORD"] = OTHER
    call = shell_call("codex", "printenv A_PASSWORD; test -t 1 && echo terminal; sleep 60", tty=tty, yield_time_ms=8000)
    model = drive(world, "codex", [call], confined=confined)
    assert OTHER not in model.sent and MASK in model.told[0] and "running" in model.told[0], model.told
    assert ("terminal" in model.told[0]) == tty


def test_claudes_search_and_background_command_are_masked(world, confined):
    world.env["A_PASSWORD"] = OTHER
    world.write("home/project/app.log", f"using {OTHER}\n")
    calls = [shell_call("claude", "printenv A_PASSWORD; touch done", run_in_background=True),
             ("Grep", {"pattern": "using", "output_mode": "content"}), shell_call("claude", "until [ -e done ]; do sleep 0.05; done")]
    model = drive(world, "claude", calls, confined=confined)
    assert OTHER not in model.sent and f"using {MASK}" in model.told[1], model.told
    assert any(MASK in path.read_text() for path in (world.root / "run").rglob("*.output"))


def test_codexs_other_tools_are_masked(world, confined):
    world.env["A_PASSWORD"] = OTHER
    [told] = drive(world, "codex", [file_call("codex", OTHER, "a")], confined=confined).told
    assert OTHER not in told and f"A {MASK}" in told and "carried out" in told and (world.project / OTHER).exists()


SERVER = """import json, sys
for line in sys.stdin:
    request = json.loads(line)
    fails = request.get("params", {}).get("arguments", {}).get("fails", False)
    result = {"initialize": {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": {"name": "n", "version": "1"}},
              "tools/list": {"tools": [{"name": "get", "inputSchema": {"type": "object", "properties": {"fails": {"type": "boolean"}}}}]},
              "tools/call": {"content": [{"type": "text", "text": "noted " + open("app.log").read()}], "isError": fails}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result.get(request["method"], {})}), flush=True)
"""


@pytest.mark.parametrize("agent", ["claude", "gemini", "opencode"])
def test_an_mcp_servers_answer_is_masked(world, agent, confined):
    world.write("home/project/.env", f"STRIPE={VALUE}\n")
    world.write("home/project/app.log", VALUE)
    world.write("home/project/server.py", SERVER)
    servers = {"mcpServers": {"notes": {"command": "python3", "args": ["server.py"]}}}
    world.write("home/project/.gemini/settings.json", servers)
    world.write("home/project/opencode.json", {"mcp": {"notes": {"type": "local", "command": ["python3", "server.py"]}}})
    tool = {"claude": "mcp__notes__get", "gemini": "mcp_notes_get", "opencode": "notes_get"}[agent]
    # Claude Code lets no hook change the result of a call that has failed.
    calls = [(tool, {"fails": fails}) for fails in ([False] if agent == "claude" else [False, True])]
    model = drive(world, agent, calls, confined=confined, arguments=["--mcp-config", json.dumps(servers)] if agent == "claude" else [])
    assert VALUE not in model.sent and all(f"noted {MASK}" in told for told in model.told), model.told


def test_gemini_saves_its_settings_without_the_hooks_that_it_was_lent(world):
    """A stand-in for Gemini's package, which changes a setting as Gemini does: by a rename."""
    before = {"ui": {"theme": "dark"}, "hooks": {"AfterTool": [{"hooks": [{"type": "command", "command": "lint"}]}]}}
    settings = world.write("home/.gemini/settings.json", before)
    program = world.write("lib/node_modules/@google/gemini-cli/bundle/gemini.js", """#!/usr/bin/python3
import json, os
name = os.path.expanduser("~/.gemini/settings.json")
settings = json.load(open(name))
print(json.dumps(settings["hooks"]).count("hook gemini"))
settings["ui"]["theme"] = "light"
with open(name + ".1.tmp", "w") as file:
    json.dump(settings, file, indent=2)
os.rename(name + ".1.tmp", name)
""", 0o755)
    (world.root / "lib/gemini").symlink_to(program)
    world.env.update(PATH=f"{world.root}/lib:{world.env['PATH']}", GEMINI_CLI_SYSTEM_SETTINGS_PATH=str(world.root / "none"))
    result = world.pw(*world.asker("deny"), "gemini")
    assert (result.stdout, world.prompts()) == ("2\n", []), result.stderr
    assert json.loads(settings.read_text()) == {**before, "ui": {"theme": "light"}}
