"""Rules that are nearly right either hold, or are refused or reported with their place and cause."""

import json
import random

import pytest

from world import GLOBAL

AGENT = "home/.pi/agent/agents/a.md"
RULES = 'permission:\n  path:\n    "secrets/*": deny\n'


def check(world, text):
    world.write(GLOBAL, {"permission": {"*": "allow"}})
    world.write(AGENT, text)
    return world.pw("check", "--agent", "a", "--read", "secrets/a")


def fenced(text):
    return f"---\n{text}\n---\nBody.\n"


REFUSED = [
    (fenced("permission:\n  path:\n    “secrets/*”: deny"), 4, "curly quotes"),
    (fenced("permission:\n  path: { ‘secrets/*’: deny }"), 3, "curly quotes"),
    (fenced('permission:\n  path:\n    "secrets/*”: deny'), 4, "curly quotes"),
    (fenced("permission:\n  path:\n    `secrets/*`: deny"), 4, "backticks"),
    (fenced('permission:\n  “path”:\n    "secrets/*": deny'), 3, "curly quotes"),
    (fenced('permission:\n  path:\n  "secrets/*": deny'), 4, 'indented further than "path"'),
    (fenced("permission:\n  bash:\n  find: deny"), 4, 'indented further than "bash"'),
    (fenced('permission:\n  path:\n\t"secrets/*": deny'), 4, "a tab counts as one"),
    (fenced('permission:\n  path:\n    a: ask\n  "secrets/*": deny'), 5, "is a pattern, not a surface"),
    (fenced("permission:\n  path:\n    a: ask\n  secrets.txt: deny"), 5, "indented further"),
    (fenced("permission:\n  bash: ask\n    rm: deny"), 4, "already has an action"),
    (fenced('permission:\n  path:\n    a: ask\n"secrets/*": deny'), 5, "not inside `permission:`"),
    (fenced("permission:\n  read: ask\nweb_search: deny"), 4, "not inside `permission:`"),
    (fenced("permission:\npath:\n  secrets: deny"), 4, "not inside `permission:`"),
    (fenced("permission:\n- bash: deny"), 3, "not inside `permission:`"),
    (fenced("name: a\nbash: deny"), 3, "not inside `permission:`"),
    (fenced("# permission:\ntools:\n  bash: deny"), 4, "not inside `permission:`"),
    (fenced("name: a\n permission:\n   web_search: deny"), 3, "is indented"),
    (fenced("tools:\n  - read\n\tpermission: { bash: deny }"), 4, "is indented"),
    (fenced("description: >\n  Text.\n permission:\n   bash: deny"), 4, "is indented"),
    (fenced("name: a\n\u3000permission:\n  bash: deny"), 3, "write this line as `permission:`"),
    (fenced("Permission:\n  bash: deny"), 2, 'did you mean "permission"'),
    (fenced("permissions:\n  bash: deny"), 2, 'did you mean "permission"'),
    (fenced("permission\n  bash: deny"), 2, "write this line as `permission:`"),
    (fenced("permission：\n  bash: deny"), 2, "plain colon"),
    (fenced("- permission:\n    bash: deny"), 2, "nothing before the word"),
    (fenced("permission:\n  bash： deny"), 3, "full-width colon"),
    (fenced('permission:\n  path:\n    -"secrets/*": deny'), 4, "not lists"),
    (fenced("permission:\n  path:\n    • secrets/*: deny"), 4, "not lists"),
    (fenced("permission:\n  path:\n    * secrets/*: deny"), 4, "item of a list"),
    (fenced("permission:\n  path:\n    secrets/*\u200b: deny"), 4, "invisible character"),
    (fenced("permission:\n  bash:\n    git\xa0push: deny"), 4, "special space"),
    (fenced("permission:\n  Bash: deny"), 3, 'did you mean "bash"'),
    (fenced("permission:\n  paths:\n    a: deny"), 3, 'did you mean "path"'),
    (fenced("permission:\n  external-directory: deny"), 3, 'did you mean "external_directory"'),
    (fenced(RULES + "  path:\n    b: deny"), 3, "merge the two"),
    (fenced(RULES + "permission:\n  bash: deny"), 2, "merge the two"),
    ("\n" + fenced(RULES), 3, "--- is not the first line"),
    ("# Reviewer\n" + fenced(RULES), 3, "--- is not the first line"),
    (" " + fenced(RULES), 2, "--- is not the first line"),
    ("```markdown\n" + fenced(RULES) + "```\n", 3, "--- is not the first line"),
    ("—\n" + RULES + "—\n", 2, "--- is not the first line"),
    (RULES, 1, "--- is not the first line"),
    ("--- " + RULES + "---\n", 1, "nothing before the word"),
    ("---\nname: a\n---\n" + RULES + "---\n", 4, "below the ---"),
    ("---\npermission:\n  read: ask\n---\n  bash: deny\n---\n", 5, "below the ---"),
    ("---\n" + RULES + "...\nBody.\n", 1, "no closing ---"),
]


@pytest.mark.parametrize("text, line, cause", REFUSED)
def test_what_looks_like_a_rule_and_is_none_is_an_error(world, text, line, cause):
    result = check(world, text)
    assert result.returncode == 2 and f"{AGENT}:{line}: " in result.stderr and cause in result.stderr, result


@pytest.mark.parametrize("text", [
    fenced("permission:\n\tpath:\n\t\tsecrets/*:deny"),
    fenced('permission:\n  path:\n    "secrets/*: deny'),
    fenced("permission:\n  path:\n    \"secrets/*': deny"),
    fenced("permission:\n  bash:\n  # none yet\n  path:\n    secrets/*: deny\n  web_*: ask\n  patch: deny"),
    fenced(RULES + "name: ask\nmode: ask\npermissionMode: ask\ntools:\n  bash: false\nsettings:\n  onError: ask"),
    fenced("description: |\n  Write it so:\n  permission:\n    bash: deny\n" + RULES),
    fenced("description: Reviews code, and\n  when in doubt the answer is: deny\n" + RULES),
    f"---\n{RULES}---\nDefault: deny\n\nPermissions\n\n- bash: ask\n\n```yaml\n---\n{RULES}---\n```\n\n    permission:\n      bash: deny\n",
])
def test_ordinary_files_hold_and_stay_quiet(world, text):
    result = check(world, text)
    assert (result.returncode, result.stderr) == (1, "")


def test_a_file_of_prose_is_quiet_and_rules_among_prose_warn(world):
    assert check(world, f"# Helper\n\nWrite it so:\n\n```yaml\n{RULES}```\n").stderr == ""
    assert check(world, "Write it so:\n\n    permission:\n      bash: deny\n").stderr == ""
    result = check(world, fenced("name: a") + RULES)
    assert result.returncode == 0 and f"{AGENT}:5: these rules have no effect" in result.stderr


def test_no_slip_in_the_layout_drops_a_deny(world):
    generator = random.Random(1)
    slips = [lambda line, indent=indent: indent + line.lstrip() for indent in ("", " ", "  ", "\t", "      ", "\u2003")] + [
        lambda line, old=old, new=new: line.replace(old, new, 1) for old, new in
        [(":", ""), (":", "："), (": ", ":"), (":", " ="), ('"', "“"), ('"', ""), ("p", "P"), (" ", "\xa0"), ("---", "--"), ("  ", "- ")]]
    for _ in range(150):
        lines = ["---", "name: a", *RULES.splitlines(), "---", "Body."]
        for index in generator.sample(range(6), 2):
            lines[index] = generator.choice(slips)(lines[index])
        assert check(world, "\n".join(lines)).returncode in (1, 2), lines


def test_an_agent_without_a_file_is_named(world):
    assert "--agent reviwer adds no rules" in world.pw("--agent", "reviwer", "-c", "true").stderr
    world.write("home/project/.pi/agents/plain.md", "Only prose.\n")
    assert world.pw("--agent", "plain", "-c", "true").stderr == ""


def lint(world, surface, patterns):
    world.write(GLOBAL, {"permission": {"*": "allow", surface: dict.fromkeys(patterns, "deny")}})
    return [finding["message"] for finding in json.loads(world.pw("policy", "lint", "--json").stdout)]


MISTAKES = [
    ("path", "“a/*”", "a/b", "curly"), ("path", "'a/*'", "a/b", "stray quotes"), ("path", "a/* ", "a/b", "space"),
    ("path", " a/*", "a/b", "space"), ("path", "a/\u200b*", "a/b", "invisible"), ("path", "a/＊", "a/b", "look-alike"),
    ("path", "^a/.*$", "a/b", "regular"), ("path", "*.(pem|key)", "a.pem", "regular"), ("path", ".*key.*", "a-key", "regular"),
    ("path", "*.{pem,key}", "a.pem", "braces"), ("path", "*.[ch]", "a.c", "brackets"), ("path", "a\\*", "a/b", "backslash"),
    ("path", "$PWD/a", "a", "variable"), ("path", "~root/*", "/root/a", "~user"), ("path", "!a", "b", "negate"),
    ("path", "a, b", "a", "list"), ("path", "a/**/*.c", "a/b.c", "**"), ("path", "file:///a", "/a", "URL"),
    ("path", "*/b/../a", "/a", "/../"), ("path", "Read(a)", "a", "Claude"),
    ("network", "https://a.test", "a.test:443", "URL"), ("network", "a.test/*", "a.test:443", "HOST"),
    ("network", "192.0.2.0/24", "192.0.2.1:80", "range"), ("network", ".a.test", "b.a.test:80", "dot"),
    ("bash", "curl * | sh", "curl a | sh", "joins"), ("bash", "cd * && make", "cd a && make", "joins"),
    ("bash", "echo * > *", "echo a > b", "redirect"), ("bash", "A=1 make", "A=1 make", "assignment"),
    ("bash", "git push:*", "git push a", ":*"), ("bash", "git .*", "git log", "real dot"), ("bash", "git\\s*", "git log", "backslash"),
    ("bash", "git push –force", "git push --force", "long dash"), ("bash", "git {push,pull}", "git push", "braces"),
]


@pytest.mark.parametrize("surface, pattern, meant, cause", MISTAKES)
def test_lint_reports_a_pattern_that_misses_what_was_meant(world, surface, pattern, meant, cause):
    assert any(cause in message for message in lint(world, surface, [pattern]))
    option = {"path": "--read", "network": "--connect", "bash": "-c"}[surface]
    assert world.pw("check", option, meant).returncode in (0, 3)


@pytest.mark.parametrize("surface, patterns", [
    ("path", ["*.env.*", ".*", ".*rc", "**/.env", "a/**", "~/a/*", "$HOME/a", "${HOME}/b", "app/[id]/*", "Tom’s notes/*", "./a", "~$*"]),
    ("network", ["[::1]:80", "*.a.test", "a.test:*", "192.0.2.*"]),
    ("bash", ['git commit -m "*"', "grep 'a|b' *", "find * -exec * \\;", "echo $A", "[ *", "mkfs.*", "rm -rf .*",
              "npm run a", "npm run a:*"]),
    ("mcp", ["prod:*"]),
])
def test_lint_passes_patterns_that_work(world, surface, patterns):
    assert lint(world, surface, patterns) == []


def test_lint_reports_a_pattern_in_the_place_of_a_surface(world):
    assert "patterns go inside a surface" in lint(world, "secrets/*", ["*"])[0]
