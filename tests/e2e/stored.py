#!/usr/bin/env python3
"""Records what a release of permwrap stores, as a sample for test_upgrade.py.

Usage: stored.py PERMWRAP > data/stored-VERSION.json

The sample maps each file's name to its text. @ROOT@ stands for the scratch folder, @PREFIX@ for the folder that permwrap
was installed in, and @HASH@ in a file's name for the hash of the path that the file is about.
"""

import json
import re
import sys
from pathlib import Path

from world import World

STATE = "home/.local/state/permwrap"
AGENTS = ["claude", "codex", "gemini", "opencode", "pi"]
# The user's files before set-up. Codex has none, so set-up makes it.
SETTINGS = {
    "home/.claude/settings.json": '{\n  "theme": "dark",\n  "env": {\n    "CLAUDE_CODE_SHELL": "/bin/zsh"\n  }\n}\n',
    "home/.gemini/settings.json": '{\n  // mine\n  "security": {"auth": {"selectedType": "gemini-api-key"}},\n'
                                  '  "privacy": {"usageStatisticsEnabled": false}\n}\n',
    "home/.config/opencode/opencode.jsonc": '{\n\t// mine\n\t"autoupdate": false\n}\n',
    "home/.pi/agent/settings.json": '{"enableAnalytics": false, "enableInstallTelemetry": false, "shellPath": "/bin/bash"}\n',
}
PROJECT_FILES = {
    "home/.config/permwrap/config.json": {"permission": {
        "*": "allow", "external_directory": "ask", "network": "ask", "skill": "ask", "path": {"*.env": "deny"},
        "bash": {"*": "allow", "id *": "ask", "date *": "ask", "uname *": "ask"}}},
    "home/project/.pi/agents/a.md": "---\npermission:\n  bash:\n    \"uname *\": allow\n---\n",
    "home/project/.pi/extensions/pi-permission-system/config.json": {
        "permission": {"external_directory_read": {"*": "ask", "*/shared/*": "allow"}}},
    "home/project/.env": "KEY=dummy\n",
    "home/project/test.sh": "cat $OUT/data/a.csv .env\n",
    **{f"outside/{name}": "text\n" for name in ("data/a.csv", "notes/a", "shared/a", "drop/a", "other/a")},
}


def name_hash(path):
    """FNV-1a, by which approvals and trust are filed."""
    value = 0xcbf29ce484222325
    for byte in bytes(path):
        value = (value ^ byte) * 0x100000001b3 % 2**64
    return f"{value:016x}"


def subject_of(text):
    """The project that a file of approvals is for, or the config that a file of trust is for."""
    return Path(json.loads(text)["project"] if text.startswith("{") else text.split("\n")[1])


def furnish(world):
    for name, content in {**SETTINGS, **PROJECT_FILES}.items():
        world.write(name, content)


def prefix_of(world):
    return str(Path(world.permwrap).resolve().parent.parent)


def restore(world, sample):
    """Puts a sample in place, as if permwrap had just been upgraded."""
    furnish(world)
    for name, text in json.loads(sample.read_text()).items():
        text = text.replace("@ROOT@", str(world.root)).replace("@PREFIX@", prefix_of(world))
        name = re.sub(r"@HASH@\d*", name_hash(subject_of(text)), name) if "@HASH@" in name else name
        world.write(name, text, 0o600 if name.startswith(STATE) else None)
    (world.root / STATE).chmod(0o700)


def use(world):
    for arguments in (["trust"], ["allow", "external_directory_read", f"{world.root}/outside/notes/*"],
                      ["allow", "external_directory_write", f"{world.root}/outside/drop/*"], ["allow", "--exact", "bash", "date -u"],
                      ["allow", "network", "registry.example.invalid:443"], ["allow", "skill", "review"]):
        assert world.pw("policy", *arguments).returncode == 0, arguments
    world.pw(*world.asker("always"), "-c", "API_TOKEN=dummy-4711 sh test.sh")
    world.pw(*world.asker("always"), "-c", "id -u > uid; echo more >> .envrc")
    world.pw(*world.asker("deny"), "-c", f"cat {world.root}/outside/other/a")
    world.pw("--ask", "deny", "--", "date", "+%F")
    for agent in AGENTS:
        assert world.pw("setup", agent).returncode == 0, agent


def record(permwrap):
    with World(permwrap) as world:
        furnish(world)
        use(world)
        sample = {}
        for path in sorted(path for path in (world.root / "home").rglob("*") if path.is_file()):
            name, text = str(path.relative_to(world.root)), path.read_text()
            if name not in PROJECT_FILES and not name.startswith(("home/project/", "home/.cache/")) and text:
                if re.fullmatch("[0-9a-f]{16}", path.stem):
                    assert path.stem == name_hash(subject_of(text))
                    name = name.replace(path.stem, f"@HASH@{len(sample)}")
                sample[name] = text.replace(str(world.root), "@ROOT@").replace(prefix_of(world), "@PREFIX@")
        return sample


if __name__ == "__main__":
    print(json.dumps(record(Path(sys.argv[1]).resolve()), indent=0))
