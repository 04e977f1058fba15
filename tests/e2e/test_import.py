"""`permwrap policy import` keeps what a rule means, or says how it differs."""

import pytest

from test_policy import USER, check, imported, tool
from world import GLOBAL, PROJECT

SETTINGS = "home/project/.claude/settings.json"


def claude(world, **permissions):
    return imported(world, SETTINGS, {"permissions": permissions})


@pytest.mark.parametrize("glob, covered, spared", [
    ("secrets/**", "secrets/k a/b/secrets/k", "mysecrets/k ../secrets/k"),
    ("./secrets/", "secrets/k a/secrets/b/k", "secrets.md"),
    ("/secrets/**", "secrets/k", "a/secrets/k"),
    ("a/b/**", "a/b/k", "c/a/b/k"),
    ("home/**", "home/k", "k"),
    ("*.pem", "k.pem a/k.pem", "k.pem.txt ../k.pem"),
    ("a/**/b/**/k", "a/b/k a/x/b/k a/b/x/k a/x/b/y/k", "a/k"),
    ("//**/k", "k ../k /k", "kk"),
    ("~/notes", "../notes ../notes/k", "notes"),
])
def test_a_denied_path_covers_what_it_does_in_claude_code(world, glob, covered, spared):
    assert glob not in claude(world, deny=[f"Read({glob})"])
    assert {check(world, "--read", path) for path in covered.split()} == {"deny"}
    assert {tool(world, "write", path=path) for path in covered.split()} == {"deny"}
    assert "deny" not in {check(world, "--read", path) for path in spared.split()}


def test_harmless_devices_stay_open(world):
    claude(world, allow=["Bash"], deny=["Edit(//dev/**)", "Read(//dev/**)"])
    world.write("home/project/t.sh", "head -c 1 /dev/urandom > /dev/null && echo a > /dev/stdout")
    assert world.pw("--ask", "deny", "-c", "sh t.sh 2>/dev/null | cat").stdout == "a\n"
    assert check(world, "--write", "/dev/shm/a") == "deny"


def test_one_slash_in_the_users_settings_starts_in_their_folder(world):
    world.env["CLAUDE_CONFIG_DIR"] = str(world.root / "outside")
    assert "// is the root" in imported(world, "outside/settings.json", {"permissions": {"deny": ["Read(/k)"]}})
    assert [check(world, "--read", path) for path in (world.root / "outside/k", "k")] == ["deny", "allow"]


@pytest.mark.parametrize("action, rule", [
    ("deny", "Bash(curl * | sh*)"), ("deny", "Bash(* > /dev/sda)"), ("ask", "Bash(cd * && rm *)"),
    ("deny", "Bash(FORCE=1 *)"), ("deny", "Bash(run_in_background:true)"), ("allow", "Bash(ls ?)"),
    ("deny", "Edit(.git/**)"), ("deny", "Read(//etc/**)"), ("deny", "Edit(/*.json)"), ("allow", "Edit(src/*)"),
    ("deny", "Read(*.{pem,key})"), ("allow", "Write(docs/**)"), ("allow", "mcp__*"),
    ("allow", "WebFetch(domain:example.*)"),
])
def test_a_rule_that_means_something_else_here_is_reported(world, action, rule):
    assert f"{action} {rule}: " in claude(world, **{action: [rule]})
    assert tool(world, "mcp", tool="a:b") == check(world, "--connect", "example.invalid:443") == "ask"


def test_quoted_operators_and_escaped_brackets_match(world):
    notes = claude(world, allow=['Bash(grep "a|b" *)', r"Bash(python3 -c 'f\(\)')", "Bash(timeout:*)"])
    assert "Bash(" not in notes
    assert [check(world, "-c", text) for text in ('grep "a|b" f', "python3 -c 'f()'")] == ["allow", "allow"]


def test_opencodes_files_merge_as_they_do_there(world):
    world.write("home/.config/opencode/opencode.json", {"permission": {
        "skill": "allow", "*": "ask", "bash": {"*": "ask", "git push*": "deny", "* | sh": "deny"}, "read": "allow"}})
    notes = imported(world, "home/project/opencode.json", {"permission": {"bash": {"*": "allow"}, "read": {"a": "deny"}}})
    assert [check(world, "-c", text) for text in ("git push", "make")] == ["deny", "allow"]
    assert [tool(world, "read", path="b"), check(world, "--tool", "skill", "--input", '{"name": "a"}')] == ["ask", "ask"]
    assert '"* | sh": imported, but' in notes and 'skill "*": not imported' in notes


@pytest.mark.parametrize("upstream, own, answer", [
    ({"*": "allow"}, {}, "ask"), ({"*": "deny"}, {}, "deny"), ({"*": "allow", "network": "allow"}, {}, "allow"),
    ({"*": "allow"}, {"network": {"other.invalid": "allow"}}, "ask"), ({"*": "allow"}, {"*": "allow"}, "allow"),
])
@pytest.mark.parametrize("name", [GLOBAL, PROJECT])
def test_an_upstream_default_does_not_open_the_network(world, name, upstream, own, answer):
    world.write(name, {"permission": upstream})
    world.write(USER, {"permission": own})
    assert name == GLOBAL or world.pw("policy", "trust").returncode == 0
    assert check(world, "--connect", "example.invalid:443") == answer
