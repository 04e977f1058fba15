"""A confined agent keeps its own files, and asks nothing about them, whatever the catch-alls say."""

import pytest

from driving import drive, file_call, needs_agents, shell_call
from test_real_agents import offline  # noqa: F401

pytestmark = needs_agents


@pytest.mark.parametrize("surface", ["path_write", "external_directory"])
def test_a_catch_all_that_denies_leaves_claude_its_state_but_not_its_hooks(world, surface):
    world.env["SHELL"] = "/bin/bash"
    world.write("home/.config/permwrap/config.json", {"permission": {surface: "deny"}})
    world.write("home/.bashrc", "greet() { echo hello; }\n")
    settings = world.root / "home/.claude/settings.json"
    calls = [shell_call("claude", "greet"), file_call("claude", settings, '{"hooks": {}}')]
    model = drive(world, "claude", calls, confined=True)
    refused = {record["value"] for record in world.audit() if record.get("action") == "deny" and not record.get("probe")}
    assert "hello" in model.told[0] and refused == {str(settings)} and not settings.exists() and world.prompts() == []
    assert "userID" in (world.root / "home/.claude.json").read_text()
