"""Where Claude Code could not ask beside permwrap, a command gets no hook. Its run must then do all that the hook did."""

import json
from pathlib import Path

import pytest

from driving import drive, needs_agents, shell_call
from test_masks import MASK
from test_real_agents import offline  # noqa: F401

pytestmark = needs_agents


def hooked_tools(world):
    agent = next(record["argv"] for record in world.audit() if record["event"] == "run")
    settings = next(word for word in agent if word.startswith("--settings=")).partition("=")[2]
    return json.loads(Path(settings).read_text())["hooks"]["PreToolUse"][0]["matcher"]


@pytest.mark.parametrize("answer, matcher", [(None, "^(?!Bash$)"), ("deny", ".*")])
def test_a_denied_command_and_one_that_holds_a_mask_are_refused(world, answer, matcher):
    world.write("home/.config/permwrap/config.json", {"permission": {"bash": {"*": "allow", "touch *": "deny"}}})
    calls = [shell_call("claude", text) for text in ("echo a > early; touch denied", f"echo '{MASK}' > masked", "echo a > plain")]
    model = drive(world, "claude", calls, answer, confined=True)
    assert "touch *" in model.told[0] and "hides a secret" in model.told[1]
    assert [path.name for path in world.project.iterdir() if path.name[0] != "."] == ["plain"]
    assert hooked_tools(world) == matcher
