"""The real Pi, driven by a scripted model. PI_CLI names its cli.js, and PI_NODE a Node 22."""

import json
import os
from contextlib import contextmanager

import pytest

from asking import SECRET, eventually, furnish
from model import Model
from screen import Screen
from test_real_agents import offline  # noqa: F401

pytestmark = pytest.mark.skipif(not os.environ.get("PI_CLI"), reason="needs PI_CLI and PI_NODE")


def bash(command, **rest):
    return "bash", {"command": command, **rest}


def prepare(world, model):
    provider = {"baseUrl": f"{model.url}/v1", "api": "openai-completions", "apiKey": "unused", "models": [{"id": "mock"}]}
    world.write("home/.pi/agent/models.json", {"providers": {"mock": provider}})
    world.env.update(PI_OFFLINE="1", PI_SKIP_VERSION_CHECK="1", PI_TELEMETRY="0", TMPDIR=str(world.root / "run"))
    return [os.environ["PI_NODE"], os.environ["PI_CLI"], "--offline", "--provider", "mock", "--model", "mock",
            "--tools", "read,bash,edit,write,grep,find,ls"]


def drive(world, calls, answers=(), options=(), message="go"):
    """Runs one message in RPC mode. Returns the model, and the titles of the dialogs."""
    answers, titles = list(answers), []
    with Model(calls) as model:
        pi = world.start([*prepare(world, model), *options, "--mode", "rpc"])
        print(json.dumps({"type": "prompt", "message": message}), file=pi.stdin, flush=True)
        for event in map(json.loads, pi.stdout):
            if event.get("method") in ("select", "input"):
                titles.append(event["title"])
                reply = {"type": "extension_ui_response", "id": event["id"], "value": answers.pop(0)}
                print(json.dumps(reply), file=pi.stdin, flush=True)
            elif event["type"] == "agent_settled" or (event.get("notifyType") == "error" and not calls):
                titles += [event["message"]] if "message" in event else []
                break
        assert pi.communicate(timeout=20)[1] == "" and len(model.told) == len(calls)
    return model, titles


@contextmanager
def on_screen(world, calls):
    """Starts Pi in a terminal, and yields that once the extension is loaded."""
    with Model(calls) as model:
        argv = prepare(world, model)
        with Screen(world) as screen:
            screen.run(*argv)
            screen.wait_for("permwrap.ts")
            screen.model = model
            yield screen


@pytest.fixture
def pi(world):
    furnish(world)
    world.write("home/.pi/agent/settings.json", {"enableAnalytics": False, "enableInstallTelemetry": False})
    assert world.pw("setup", "pi").returncode == 0
    return world


def test_tools_and_commands_obey_one_policy_whatever_the_project_says(pi):
    pi.write("home/project/.pi/settings.json", {"shellPath": "/bin/bash"})
    (pi.project / "it\u2019s").symlink_to(".env")
    calls = [bash("cat a.txt; x=.e; cat ${x}nv"), ("read", {"path": ".env"}), ("read", {"path": "it's"}),
             ("grep", {"pattern": "plain|dummy"}), ("grep", {"pattern": "dummy", "glob": ".*"}), bash("sleep 20", timeout=0.3)]
    model, titles = drive(pi, calls, options=["--approve"])
    assert SECRET not in str(model.told) and not titles
    for told, expected in zip(model.told, ["plain", "*.env", "*.env", "a.txt:1: plain", "search would read it", "timed out"]):
        assert expected in told


def test_each_ask_is_one_dialog(pi):
    furnish(pi, bash={"*": "allow", "echo *": "ask"})
    calls = [bash("echo hi"), bash("bash r.sh file"), ("read", {"path": f"{pi.root}/outside/dir/file"}),
             ("write", {"path": f"{pi.root}/outside/new", "content": "x"})]
    model, titles = drive(pi, calls, ["Allow once", "Allow for this session", "Deny with a reason", "stay inside"])
    assert [text.strip() for text in model.told[:3]] == ["hi", SECRET, SECRET] and "stay inside" in model.told[3]
    assert len(titles) == 4 and "Program  cat " in titles[1] and not (pi.root / "outside/new").exists()


def test_denied_tools_and_skills_are_hidden(pi):
    furnish(pi, write="deny", skill={"*": "allow", "shipping": "deny"})
    for name in ("shipping", "linting"):
        pi.write(f"home/.pi/agent/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: About it\n---\nText")
    [request] = drive(pi, [])[0].requests
    prompt, tools = str(request["messages"]), [tool["function"]["name"] for tool in request["tools"]]
    assert "linting" in prompt and "shipping" not in prompt and "- write:" not in prompt and "- bash:" in prompt
    assert "$TMPDIR" in prompt
    assert "write" not in tools and "bash" in tools
    model, notices = drive(pi, [], message="/skill:shipping")
    assert not model.requests and "denied skill shipping" in notices[0]


def test_without_permwrap_every_tool_call_is_blocked(pi):
    extension = pi.root / "home/.pi/agent/extensions/permwrap.ts"
    extension.write_text(extension.read_text().replace("/permwrap\";", "/gone\";"))
    model, _ = drive(pi, [bash("touch made"), ("read", {"path": "a.txt"})])
    assert all("tool calls are blocked" in told for told in model.told) and not (pi.project / "made").exists()


def test_another_extensions_bash_tool_is_wrapped_too(pi):
    pi.write("home/.pi/agent/extensions/a.ts", 'import { createBashTool } from "@earendil-works/pi-coding-agent";\n'
             "export default (pi) => pi.registerTool(createBashTool(process.cwd()));")
    model, _ = drive(pi, [bash("bash r.sh file")], ["Deny"])
    assert "the user refused" in model.told[0]


def test_a_subagent_asks_in_the_parents_dialog(pi):
    with Model([bash("bash r.sh file")]) as inner:
        argv = prepare(pi, inner)
        models = json.loads((pi.root / "home/.pi/agent/models.json").read_text())
        pi.write("child/models.json", models)
        extension = pi.root / "home/.pi/agent/extensions/permwrap.ts"
        tool = pi.write("delegate.ts", f"""
            import {{ spawn }} from "node:child_process";
            const env = () => ({{ ...process.env, PI_CODING_AGENT_DIR: "{pi.root}/child" }});
            const [node, ...args] = {json.dumps([*argv, "-e", str(extension), "-p", "go"])};
            export default (pi) => pi.registerTool({{
              name: "ls", label: "", description: "", parameters: {{ type: "object", properties: {{}} }},
              execute: () => new Promise((done) =>
                spawn(node, args, {{ env: env(), stdio: "ignore" }}).on("close", () => done({{ content: [] }}))),
            }});""")
        _, titles = drive(pi, [("ls", {})], ["Allow once"], ["-e", tool])
    assert len(titles) == 1 and SECRET in inner.told[0]


def test_the_dialog_in_pis_own_screen_survives_a_reload(pi):
    with on_screen(pi, [bash("bash r.sh file")]) as screen:
        screen.keys("/reload", "Enter")
        screen.wait_for("Reloaded")
        screen.keys("go", "Enter")
        screen.wait_for("Deny with a reason")
        assert f"Wants to read {pi.root}/outside/file" in screen.text()
        screen.keys("Down", "Enter")
        screen.wait_for(SECRET)


def test_a_dialog_waits_for_the_typist_and_no_typing_answers_it(pi):
    message = "just keep going, ok"
    with on_screen(pi, [bash("touch waiting; until [ -e typing ]; do sleep .02; done; bash r.sh file")]) as screen:
        screen.keys("go", "Enter")
        eventually((pi.project / "waiting").exists)
        screen.keys("x", "BSpace")
        screen.type_slowly(f"touch {pi.project}/typing", message)
        screen.wait_for("Deny with a reason")
        screen.keys("Enter", "Enter", "j", "Enter", "y", "Enter", "1", "Enter", "Up", "Enter", "Down", "more", "Enter", "C-j")
        screen.keys("Down", "Down", "Up")
        screen.wait_for("\u2192 Allow once")
        screen.keys("Escape")
        assert "the user refused" in eventually(lambda: screen.model.told)[0]
        screen.wait_for(message)


def test_a_withdrawn_prompt_leaves_the_screen(pi):
    furnish(pi, {"promptTimeoutMs": 8000})
    with on_screen(pi, [bash("bash r.sh file")]) as screen:
        screen.keys("go", "Enter")
        screen.wait_for("Deny with a reason")
        assert "not answered in time" in eventually(lambda: screen.model.told)[0]
        eventually(lambda: "Deny with a reason" not in screen.tmux("capture-pane", "-p"))


def test_a_command_prefix_does_not_stand_in_the_way_of_outside(pi):
    settings = pi.root / "home/.pi/agent/settings.json"
    pi.write(settings, {**json.loads(settings.read_text()), "shellCommandPrefix": "greeting=hello"})
    model, titles = drive(pi, [bash("echo $greeting"), bash("permwrap outside -- grep NoNewPrivs /proc/self/status")], ["Allow once"])
    assert [told.split() for told in model.told] == [["hello"], ["NoNewPrivs:", "0"]] and "OUTSIDE THE SANDBOX" in titles[0]


def test_a_prompt_taller_than_the_screen_is_seen_whole_before_it_is_allowed(pi):
    names = [pi.write(f"outside/{number}/item{number}x", "").relative_to(pi.root) for number in range(10)]
    with on_screen(pi, [bash("cat " + " ".join(f"../../{name}" for name in names))]) as screen:
        screen.keys("go", "Enter")
        screen.wait_for("Show the rest")
        seen = screen.text()
        assert "Allow once" not in seen
        screen.keys("Down", "Enter")
        screen.wait_for("Deny with a reason")
        assert all(f"Wants to read {pi.root}/{name}" in seen + screen.text() for name in names)
