"""Replays tool calls through `check --batch`.

`expect` is what pi-permission-system 20.7.3 answers, unless the call also has `upstream` and `why`.
The inputs and those deliberate differences are model-written.
"""

import json

import pytest

from world import GLOBAL, HERE, read_lines

GROUPS = [group for path in sorted(HERE.glob("data/conformance*.jsonl")) for group in read_lines(path)]


@pytest.mark.parametrize("group", GROUPS, ids=[group["name"] for group in GROUPS])
def test_decisions(world, group):
    group = json.loads(json.dumps(group).replace("@ROOT@", str(world.root)))
    world.write(GLOBAL, "{}")  # With no file at all, the starter policy would apply.
    for name in group["dirs"]:
        (world.root / name).mkdir(parents=True, exist_ok=True)
    for name, text in group["files"].items():
        world.write(name, text)
    for name, target in group["symlinks"].items():
        (world.root / name).parent.mkdir(parents=True, exist_ok=True)
        (world.root / name).symlink_to(target)
    calls = "".join(json.dumps({"tool": c["tool"], "input": c["input"]}) + "\n" for c in group["calls"])
    agent = ["--agent", group["agent"]] if group["agent"] else []
    result = world.pw("check", "--batch", "--trust-project", *agent, stdin=calls)
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(answers) == len(group["calls"]), result
    for call, answer in zip(group["calls"], answers):
        assert {key: answer[key] for key in call["expect"]} == call["expect"], call
