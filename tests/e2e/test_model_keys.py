"""The list of model providers' keys, against the documentation that the agents ship."""

import json
import os
import re
from pathlib import Path

from driving import needs_agents


def names_seen(world, names):
    world.env.update(dict.fromkeys(names, "dummy"))
    return set(names) & set(re.findall(r"^\w+", world.pw("--", "printenv").stdout, re.MULTILINE))


def test_each_listed_key_is_removed_and_shared_names_stay(world):
    listed = [rule["pattern"] for rule in json.loads(world.pw("policy", "show", "--json").stdout)["env"]]
    shared = {"AWS_SECRET_ACCESS_KEY", "HETZNER_API_KEY", "STRIPE_API_KEY"}
    assert {"ANTHROPIC_FOUNDRY_API_KEY", "CODEX_ACCESS_TOKEN", "DEEPINFRA_API_KEY"} < set(listed)
    assert names_seen(world, [*listed, *shared]) == shared


@needs_agents
def test_every_key_in_the_agents_documentation_is_removed(world):
    pages = [Path(os.environ["PI_CLI"]).parents[2] / "docs/providers.md",
             *(Path(os.environ["AGENT_BIN"], "gemini").resolve().parent / "docs/get-started").glob("authentication.md*")]
    names = set(re.findall(r"\b(?!YOUR_|MY_)[A-Z][A-Z0-9_]*_(?:API_KEY|O?AUTH_TOKEN)\b", "".join(page.read_text() for page in pages)))
    assert len(pages) == 2 and len(names) > 30 and not names_seen(world, names)
