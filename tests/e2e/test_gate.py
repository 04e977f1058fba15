"""What agents really type, judged by `permwrap check`. Nothing is run."""

import json

import pytest

from world import GLOBAL

POLICY = {
    "*": "allow",
    "path": {"*.env": "deny"},
    "external_directory": "ask",
    "bash": {"*": "allow", "git push *": "deny", "rm -rf /*": "deny", "pip install *": "ask"},
}
CASES = {
    "allow": [
        "[ -f .env ] || echo 'no /etc/app/.env'",
        "git commit -am \"$(cat <<'EOF'\n/api: don't read .env (again)\n\n`git push` later\nEOF\n)\"",
        "gh pr create --title '/api: fix' --body 'see ../notes and .env'",
        "python3 -c \"open('/etc/hosts')\" && node -e '/x/.test(process.env)'",
        "grep -rn process.env --exclude=.env . | jq .env",
        "curl -s http://localhost:3000/a/../../.env -o /dev/null -w '%{http_code}'",
        "diff <(ls) /dev/fd/3 3<a >/dev/stderr",
        "cd src && rm -rf build ../dist",
        "export PATH=/opt/bin:$PATH; env PATH=\"$PWD/bin:$PATH\" make -j$(nproc)",
        "git add .envrc .mcp.json && cp .git/config saved",
    ],
    "ask": [
        "python3 -m pip install x",
        "cat {a,/etc/hosts}",
        "cp x .envrc",
        "tee .mcp.json",
        "dd if=/etc/hosts of=a",
        "env -C .. cat notes/a",
        "cat 'my link'",
    ],
    "deny": [
        "git -C . -c a=b push",
        "$'git' pu\\\nsh",
        "trap 'git push' EXIT",
        "bash <<'EOF'\ngit push\nEOF",
        "sh -c \"git push $REMOTE\"",
        "git push 'open",
        "cd .. && rm -rf notes",
        "cat .{env,x}",
        "touch new.env",
        "touch 'new prod.env'",
        'tar cf a $(dirname "$0")/.env',
        "cat 'my secret.env'",
        "echo " + "$(" * 200 + ")" * 200,
    ],
}


def actions(world, permission, texts, **settings):
    world.write(GLOBAL, {"permission": permission, **settings})
    calls = "".join(json.dumps({"tool": "bash", "input": {"command": text}}) + "\n" for text in texts)
    answers = world.pw("check", "--batch", stdin=calls).stdout.splitlines()
    return {text: json.loads(answer)["action"] for text, answer in zip(texts, answers, strict=True)}


@pytest.mark.parametrize("action", CASES)
def test_everyday_commands(world, action):
    world.run(["git", "init", "-q"])
    for name in (".env", "my secret.env", "src/a"):
        world.write(f"home/project/{name}", "dummy\n")
    (world.project / "my link").symlink_to(world.root / "outside")
    assert actions(world, POLICY, CASES[action]) == dict.fromkeys(CASES[action], action)


MENTIONS = [
    "echo .env >> .gitignore && git check-ignore .env",
    "gh api /repos/a/b/pulls --jq .env",
    "find . -name '*.env' -prune -o -path '/x/*' -exec sed -i '/^#/d' {} +",
    "docker run -w /app image && docker exec web ls /app",
    "cut -d / -f 2 a | tr / _",
    "test -f .env",
    "git grep .env",
    "exec 4<>/dev/tcp/localhost/80",
]


@pytest.mark.parametrize("own_config", [{}, {"permission": POLICY}])
def test_mentioned_paths_count_only_in_upstream_files(world, own_config):
    own = world.write("home/.config/permwrap/config.json", own_config)
    assert world.pw("check", "-c", "; ".join(MENTIONS + ["echo ~/.ssh/id"])).returncode == 0
    own.unlink()
    assert "allow" not in actions(world, POLICY, MENTIONS).values()


def test_a_session_pattern_does_not_cover_text_that_cannot_be_read(world):
    world.write(GLOBAL, {"permission": {"bash": {"*": "ask", "true": "allow"}}})
    world.write("home/project/a.sh", "")
    script = """$SHELL -c 'bash a.sh'; $SHELL -c 'bash a.sh 1'; X=true $SHELL -c 'bash -c "$X"'"""
    world.pw("session", *world.asker("session"), "--", "sh", "-c", script)
    assert [prompt["value"] for prompt in world.prompts()] == ["bash a.sh", 'bash -c "$X"']


def test_input_cannot_extend_an_exactly_allowed_command(world):
    rules = {"bash": {"*": "ask", "make test": "allow", "wc *": "allow"}}
    expected = {"nice make test": "allow", "xargs make test": "ask", "xargs nice make test": "ask", "xargs wc": "allow"}
    assert actions(world, rules, expected) == expected


def test_a_rule_on_an_absolute_path_restricts_its_relative_spelling(world):
    rules = {"*": "allow", "bash": {"*project*": "deny", f"rm {world.project}/data/*": "deny"}}
    expected = {"rm data/a": "deny", "cd data && rm a": "deny", "rm other/a": "allow"}
    assert actions(world, rules, expected) == expected


def test_a_bare_word_does_not_trip_the_path_catch_all(world):
    world.write("home/project/test/a", "")
    expected = {"make test": "allow", "cat test/a": "ask"}
    assert actions(world, {"*": "allow", "path": "ask"}, expected) == expected


def test_readers_and_declared_effects_need_no_write_permission(world):
    effects = {"viewer": {"effects": ["read"], "unlessOption": ["-o"]}, "git": {"subcommands": {"log": {"effects": ["read"]}}}}
    expected = {"cat /a": "allow", "sed p /a": "allow", "sed -i p /a": "deny", "other /a": "deny", "viewer /a": "allow",
                "viewer -o /a": "deny", "./viewer /a": "deny", "git -C /a log": "allow", "git -C /a add": "deny"}
    rules = {"*": "allow", "external_directory_write": "deny"}
    assert actions(world, rules, expected, commandEffects=effects) == expected
