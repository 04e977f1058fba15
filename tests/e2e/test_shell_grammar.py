"""The parser against bash and shfmt, on generated texts."""

import json
import os
import shutil
import subprocess

import pytest

from shell_samples import Sampler
from world import GLOBAL

SAMPLES = int(os.environ.get("PERMWRAP_SHELL_SAMPLES", "300"))
TEXTS = [Sampler(seed).text() for seed in range(SAMPLES)]
# No program can be found, and each one that bash looks for is recorded.
PRELUDE = 'command_not_found_handle() { echo "$1" >> "$0"; }; PATH=/nonexistent; : > "$0"\n'


def read(world, texts):
    world.write(GLOBAL, {"permission": {"*": "allow"}})
    calls = "".join(json.dumps({"tool": "bash", "input": {"command": text}}) + "\n" for text in texts)
    answers = [json.loads(line) for line in world.pw("check", "--batch", stdin=calls).stdout.splitlines()]
    assert len(answers) == len(texts)
    return zip(texts, answers)


def programs(answer):
    return {command["program"] for command in answer["commands"]}


def bash_accepts(text):
    """bash -n reports an error in [[ ]] without failing."""
    result = subprocess.run(["bash", "-O", "extglob", "-n", "-c", "--", text], capture_output=True, errors="replace")
    complaints = [line for line in result.stderr.splitlines() if line.startswith("bash:") and "warning" not in line]
    return result.returncode == 0 and not complaints


def shfmt_programs(node):
    if isinstance(node, dict):
        if node.get("Type") == "CallExpr" and node.get("Args"):
            first, *others = node["Args"][0]["Parts"]
            if first["Type"] == "Lit" and not others:
                yield first["Value"]
        node = list(node.values())
    for child in node if isinstance(node, list) else []:
        yield from shfmt_programs(child)


def test_every_program_that_bash_runs_is_found(world):
    compared = 0
    for number, (text, answer) in enumerate(read(world, TEXTS)):
        if answer["parsed"]:
            log = world.root / f"ran-{number}"  # a process substitution may outlive its sample
            world.run(["/bin/bash", "--norc", "-c", PRELUDE + text, log])
            ran = {name for name in log.read_text().split() if name.startswith("p")}
            assert ran <= programs(answer), text
            compared += len(ran)
    assert compared > SAMPLES


def test_what_bash_accepts_parses(world):
    refused = [text for text, answer in read(world, TEXTS) if not answer["parsed"] and bash_accepts(text)]
    assert len(refused) <= SAMPLES // 200, refused


def test_damaged_text_gets_the_verdict_of_bash(world):
    """bash checks backquotes, arithmetic and heredocs only when it runs them, so refusing more is expected."""
    texts = [Sampler(seed).damaged() for seed in range(2 * SAMPLES)]
    verdicts = [(text, answer["parsed"], bash_accepts(text)) for text, answer in read(world, texts)]
    accepted = [text for text, ours, theirs in verdicts if ours and not theirs]
    refused = [text for text, ours, theirs in verdicts if theirs and not ours]
    assert len(accepted) <= len(texts) // 100, accepted
    assert len(refused) <= len(texts) // 20, refused
    assert sum(not theirs for _, _, theirs in verdicts) > len(texts) // 10


@pytest.mark.skipif(not shutil.which("shfmt"), reason="shfmt is not installed")
def test_every_program_that_shfmt_sees_is_found(world):
    compared = 0
    for text, answer in read(world, TEXTS):
        result = subprocess.run(["shfmt", "-ln", "bash", "--to-json"], input=text, capture_output=True, text=True)
        if result.returncode == 0 and answer["parsed"]:
            seen = {name for name in shfmt_programs(json.loads(result.stdout)) if name.startswith("p")}
            assert seen <= programs(answer), text
            compared += len(seen)
    assert compared > SAMPLES
