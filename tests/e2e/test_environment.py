"""Model providers' keys stay out of a command's reach."""

import json

KEYS = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"]


def test_keys_are_removed_and_cannot_be_read_from_permwrap(world):
    world.env.update({key: "dummy-key" for key in KEYS}, CFLAGS="-O1")
    world.write("home/project/t.sh", "printenv; for pid in $PPID $(ps -o ppid= $PPID); do cat /proc/$pid/environ; done")
    shown = world.pw("--ask", "allow", "--", "sh", "t.sh").stdout
    assert "dummy-key" not in shown and "CFLAGS=-O1" in shown


def test_the_list_can_be_changed_and_is_shown(world):
    world.env.update(OPENAI_API_KEY="kept", ANTHROPIC_API_KEY="gone", CI_TOKEN="gone", OWN_TOKEN="kept")
    rules = {"OPENAI_API_KEY": "allow", "*_TOKEN": "deny", "OWN_TOKEN": "allow"}
    world.write("home/.config/permwrap/config.json", {"sandbox": {"env": rules}})
    shown = world.pw("--", "printenv").stdout
    assert shown.count("=kept") == 2 and "=gone" not in shown
    for listing in (world.pw("policy", "show").stdout, json.dumps(json.loads(world.pw("policy", "show", "--json").stdout))):
        assert all(name in listing for name in [*KEYS, *rules])
