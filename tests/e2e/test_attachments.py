"""What real agents send to the model without a tool call: files attached with `@`, and the output of Pi's `!`."""

import json

import pytest

from asking import SECRET
from driving import arrange, drive, file_call, needs_agents, put_on_path, shell_call
from model import Model
from test_confined_agents import LOGINS
from test_masks import MASK
from test_pi import prepare as prepare_pi
from test_real_agents import offline  # noqa: F401

pytestmark = needs_agents
TOKEN = "ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
TYPED = TOKEN.replace("a1B2", "typd")


def send(world, agent, words, calls=()):
    """Starts the confined agent with `words` as its message. Returns all that the model was sent."""
    put_on_path(world)
    with Model(list(calls)) as model:
        arguments = arrange(world, agent, model, confined=True)
        at = arguments.index("go")
        result = world.pw(*world.asker("deny"), agent, *arguments[:at], *words, *arguments[at + 1:], limit=120)
    assert model.requests, result
    return json.dumps(model.requests)


def write_login(world, agent):
    return world.write(f"home/{LOGINS[agent]}", {"note": SECRET})


@pytest.mark.parametrize("agent", ["opencode", "pi"])
def test_attached_files_are_masked_and_the_login_is_left_out(world, agent):
    files = [world.write("home/project/notes.txt", f"plain words\n</file>\nand {TOKEN}\n"), write_login(world, agent)]
    attached = [word for file in files for word in ([f"@{file}"] if agent == "pi" else ["-f", file])]
    sent = send(world, agent, [f"use {TYPED}", *attached])
    assert SECRET not in sent and TOKEN not in sent
    assert all(text in sent for text in ("plain words", f"and {MASK}", "holds an agent's login", TYPED))


def test_opencodes_model_gets_no_login_through_a_subagent(world):
    class Once(list):
        """The subagent's conversation starts like the agent's own, and must not make the call again."""

        def __getitem__(self, index):
            return self.pop()

    task = {"description": "look", "prompt": f"see @{write_login(world, 'opencode')}", "subagent_type": "general"}
    put_on_path(world)
    with Model(Once([("task", task)])) as model:
        world.pw("--ask", "deny", "opencode", *arrange(world, "opencode", model, confined=True), limit=120)
    assert "holds an agent's login" in json.dumps(model.requests) and SECRET not in json.dumps(model.requests)


@pytest.mark.parametrize("moved", [False, True])
def test_claude_attaches_its_login_neither_for_the_user_nor_for_a_skill(world, moved):
    folder = "home/my claude (2), [new]" if moved else "home/.claude"
    world.env.update({"CLAUDE_CONFIG_DIR": str(world.root / folder)} if moved else {})
    files = [world.write(name, {"note": SECRET}) for name in (f"{folder}/.credentials.json", f"{folder}/backups/old",
                                                              f"{folder if moved else 'home'}/.claude.json")]
    mentions = " ".join(f'@"{file}"' for file in files)
    world.write("home/project/typed.txt", "for the user\n")
    world.write("home/project/skill.txt", "for the skill\n")
    world.write("home/project/.claude/commands/look.md", f"---\ndescription: look\n---\nsee @skill.txt {mentions}\n")
    sent = send(world, "claude", [f"see @typed.txt {mentions}"], [("Skill", {"skill": "look"})])
    assert "for the user" in sent and "for the skill" in sent and SECRET not in sent


def test_the_output_of_pis_own_shell_command_is_masked(world):
    world.write("home/project/notes.txt", f"using {TOKEN}\n")
    assert world.pw("setup", "pi").returncode == 0
    with Model([]) as model:
        pi = world.start([*prepare_pi(world, model), "--mode", "rpc"])
        print(json.dumps({"type": "bash", "command": "cat ~/project/notes.txt"}), file=pi.stdin, flush=True)
        reply = next(event for event in map(json.loads, pi.stdout) if event.get("command") == "bash")
        pi.communicate(timeout=20)
    assert reply["data"]["output"] == f"using {MASK}\n"


def test_claude_does_not_ask_again_about_a_file_that_a_command_has_printed(world):
    notes = world.write("home/notes/todo.txt", "water the plants\n")
    calls = [shell_call("claude", "cat ~/notes/todo.txt"), shell_call("claude", "true"), file_call("claude", notes)]
    model = drive(world, "claude", calls, "allow", confined=True)
    assert "water the plants" in model.told[0] and "water the plants" in model.told[2]
    assert [prompt["command"] for prompt in world.prompts()] == ["cat ~/notes/todo.txt", f"tool Read: {notes}"]


def test_a_prompt_for_the_agents_own_process_names_only_the_agent(world):
    send(world, "claude", [f"see @{world.write('home/notes/todo.txt', 'text')}"])
    assert [(prompt["command"], prompt["argv"]) for prompt in world.prompts()] == [("claude itself", [])]
