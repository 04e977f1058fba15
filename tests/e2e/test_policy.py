"""Config files, trust and approvals, through `permwrap check` and `permwrap policy`."""

import json
import os
import shlex

import pytest

from world import GLOBAL, HERE, PROJECT

USER = "home/.config/permwrap/config.json"
AGENT = "home/.pi/agent/agents/a.md"
STATE = "home/.local/state/permwrap"
ACTIONS = {0: "allow", 1: "deny", 3: "ask"}
SEEDS = HERE / "../fuzz/seeds"


def check(world, *args, **options):
    result = world.pw("check", *args, **options)
    assert result.returncode in ACTIONS, result
    return ACTIONS[result.returncode]


def tool(world, name, *args, **arguments):
    return check(world, *args, "--tool", name, "--input", json.dumps(arguments))


def policy(world, *args):
    result = world.pw("policy", *args)
    assert result.returncode == 0, result
    return result.stdout


def rules(world, *args):
    shown = json.loads(policy(world, "show", "--json", *args))["rules"]
    return [(rule["surface"], rule["pattern"], rule["action"], rule.get("reason")) for rule in shown]


def test_starter_policy_and_init(world):
    def answers():
        return [check(world, "--read", path) for path in ("a", ".env", ".env.local", ".env.example", "../a")]

    before = rules(world)
    assert answers() == ["allow", "ask", "ask", "allow", "ask"] and ("network", "*", "ask", None) in before
    policy(world, "init")
    assert rules(world) == before and policy(world, "lint") == "No problems found.\n"
    world.write(USER, {"permission": {"external_directory": {"~/a": "allow"}}})
    assert world.pw("policy", "init").returncode == 2
    assert answers() == ["allow", "ask", "ask", "allow", "allow"] and check(world, "--read", "../b") == "ask"


def test_init_leaves_an_upstream_policy_in_charge(world):
    world.write(GLOBAL, {"permission": {"*": "deny"}})
    assert world.pw("policy", "init").returncode == 2 and not (world.root / USER).exists()


SAVED = {
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
    "no-break-spaces": lambda text: text.replace("  ", "\xa0\xa0").encode(),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name, seed", [(USER, "config/all-keys.json"), (AGENT, "frontmatter/agent.md")])
def test_files_as_people_save_them(world, way, name, seed):
    text = (SEEDS / seed).read_text(encoding="utf-8")
    world.write(name, text)
    clean = rules(world, "--agent", "a")
    world.write(name, SAVED[way](text))
    assert rules(world, "--agent", "a") == clean and len(clean) > 10


def test_frontmatter_drops_no_rule(world):
    world.write(AGENT, (SEEDS / "frontmatter/agent.md").read_bytes())
    assert [rule for rule in rules(world, "--agent", "a") if not rule[1].startswith("mcp_")] == [
        ("*", "*", "ask", None), ("write", "*", "deny", None),
        ("path", "*.env", "deny", None), ("path", "café/*", "ask", None),
        ("bash", "npm run db:reset", "deny", None), ("bash", "npm *", "deny", "Use pnpm: it is pinned"),
        ("mcp", "prod:*", "deny", None), ("mcp", "docs", "allow", None), ("mcp", "x", "deny", None),
    ]


BAD = [
    (GLOBAL, '{\n"permission": {\n"bash": "alow"}}', ':3: "bash" has the unknown action "alow"'),
    (GLOBAL, '{\n"permissions": {}}', ':2: unknown key "permissions"; did you mean "permission"?'),
    (GLOBAL, '{"permission": {"path_raed": "deny"}}', ':1: unknown surface "path_raed"'),
    (GLOBAL, '{"commands": {}}', ":1: \"commands\" belongs in permwrap's own"),
    (GLOBAL, '{"permission": {"path": {"/a\\uZZZZ/b": "allow"}}}', ":1: invalid escape"),
    (GLOBAL, '{"permission": {"path": {"/a\\u0000/b": "allow"}}}', ":1: a string cannot hold"),
    (GLOBAL, '{"permission": {"bash": {"a": {"action": "ask"}}}}', "only a deny takes a reason"),
    (GLOBAL, b'{"permission": {"path": {"caf\xe9": "deny"}}}', "not valid UTF-8"),
    (GLOBAL, '{"yoloMode": false\n"debugLog": true}', ":2: a comma or a colon is missing"),
    (GLOBAL, "{'permission': {}}", ":1: strings need straight double quotes"),
    (GLOBAL, "```json\n{}\n```", ":1: remove the Markdown fence"),
    (GLOBAL, "{} {}", ":1: text follows the closing brace"),
    (GLOBAL, "{\n/* open", ":2: this comment is never closed"),
    (GLOBAL, "", "the file is empty"),
    (GLOBAL, '{"a":' * 100000, "nested more than 32 deep"),
    (GLOBAL, " " * (5 << 20), "larger than 4 MiB"),
    (GLOBAL, '{"permission": {"bash": {"%s": "deny"}}}' % ("a" * 5000), "longer than 4096 bytes"),
    (GLOBAL, {"permission": {"bash": {f"*{n}*": "ask" for n in range(5001)}}}, "more than 5000 patterns both start"),
    (PROJECT, "[]", ":1: expected an object"),
    (USER, '{"sandbox": {"audti": {}}}', 'did you mean "audit"?'),
    (AGENT, "---\npermission:\n  read: maybe\n---\n", ':3: "read" has the unknown action "maybe"'),
    (AGENT, "---\npermission:\n  bash:\n    - rm\n---\n", ":4: expected `name: action`"),
    (AGENT, "---\npermission:\n  bash: { rm: deny\n---\n", ":3: a map in { }"),
    (AGENT, "---\npermission: {" + "'a: ask, " * 100000 + "}\n---\n", ":2: the line is longer than 8192 bytes"),
    (AGENT, "---\npermission:\n  read: deny\n", ":1: the frontmatter has no closing ---"),
]


@pytest.mark.parametrize("name, text, message", BAD, ids=[case[2] for case in BAD])
def test_an_invalid_file_names_place_and_cause(world, name, text, message):
    path = world.write(name, text)
    result = world.pw("check", "--agent", "a", "--read", "a")
    assert (result.returncode, result.stdout) == (2, "")
    assert str(path) in result.stderr and message in result.stderr


@pytest.mark.parametrize("name, text, message", [
    (GLOBAL, '{"theme": 1}', 'the unknown key "theme" is ignored'),
    (GLOBAL, '{"permission": {"bash": {"git\xa0push": "deny"}}}', "invisible character"),
    (AGENT, "\n---\npermission:\n  read: allow\n---\n", "--- is not the first line"),
])
def test_warnings(world, name, text, message):
    world.write(name, text)
    result = world.pw("check", "--agent", "a", "--read", "a")
    assert result.returncode == 0 and message in result.stderr


def test_a_missing_config_option_is_an_error(world):
    assert world.pw("check", "--config", "absent.json", "--read", "a").returncode == 2


def test_trust_pins_content(world):
    def answers():
        return [tool(world, name, "--agent", "a") for name in ("one", "two", "three", "four")]

    world.write(GLOBAL, {"permission": {"*": "ask", "two": "deny"}})
    loose = {"permission": {"one": "allow", "three": "deny"}, "shellTools": {"two": {"commandArgument": "c"}}}
    world.write(PROJECT, loose)
    world.write("home/project/.pi/agents/a.md", "---\npermission:\n  four: allow\n---\n")
    assert answers() == ["ask", "deny", "deny", "ask"]
    policy(world, "trust")
    assert answers() == ["allow", "ask", "deny", "allow"]
    world.write(PROJECT, {**loose, "yoloMode": True})
    assert answers() == ["ask", "deny", "deny", "allow"]
    policy(world, "trust", "--remove")
    assert answers() == ["ask", "deny", "deny", "ask"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root to give a file away")
def test_another_users_ancestor_policy_is_ignored(world):
    if world.user:
        pytest.skip("every scratch file is given to that user")
    path = world.write(PROJECT.removeprefix("home/project/"), {"permission": {"task": "deny"}})
    assert tool(world, "task") == "deny"
    os.chown(path, 65534, 65534)
    assert tool(world, "task") == "allow"


def test_append_replaces_nothing_and_lifts_no_deny(world):
    world.write(GLOBAL, {"permission": {"*": "allow", "external_directory": "ask", "bash": {"rm *": "deny"}}})
    extra = world.write("extra.json", {"append": {"external_directory_read": {"~/a/*": "allow"},
                                                  "bash": {"rm *": "allow", "curl *": "ask"}}})
    asked = [("--read", "~/a/x"), ("--write", "~/a/x"), ("--read", "~/b"), ("-c", "rm x"), ("-c", "curl x")]
    assert [check(world, "--config", extra, *args) for args in asked] == ["allow", "ask", "ask", "deny", "ask"]


@pytest.mark.parametrize("args", [
    ("-c", "make test"), ("-c", "sudo ls *.c"), ("--write", "../../outside/it's here"), ("--read", "~/a*"),
    ("--tool", "mcp", "--input", '{"tool": "db:query"}'), ("--tool", "todo"), ("--tool", "ls"),
    ("--tool", "skill", "--input", '{"name": "-x"}'), ("--tool", "read", "--input", '{"path": "src/a"}'),
    ("--read", "~/.ssh/id"), ("-c", "make a; sudo ls; cp /etc/a ~/.ssh/b"),
])
def test_the_printed_remedy_works(world, args):
    world.write(GLOBAL, {"permission": {"bash": {"ls *": "allow"}}})
    result = world.pw("check", *args)
    assert result.returncode == 3
    for command in result.stdout.split("can run: ")[1].split(" && "):
        policy(world, *shlex.split(command.removeprefix("permwrap policy ")))
    result = world.pw("check", *args)
    assert result.returncode == 0 and "(approval, " in result.stdout
    assert check(world, "-c", "cc") == check(world, "--read", "~/ab") == "ask"


def test_approvals_belong_to_one_project_and_can_be_removed(world):
    policy(world, "allow", "external_directory", "~/notes/*")
    assert check(world, "--write", "~/notes/a") == check(world, "--read", "~/notes") == "allow"
    assert check(world, "--read", "~/notes/a", cwd=world.root / "outside") == "ask"
    policy(world, "allow", "--remove", "external_directory_write", "~/notes/*")
    assert [check(world, access, "~/notes/a") for access in ("--read", "--write")] == ["allow", "ask"]
    assert world.pw("policy", "allow", "bsah", "ls").returncode == 2


def test_concurrent_approvals_are_all_kept(world):
    policy(world, "allow", "bash", "first")
    runs = [world.start([world.permwrap, "policy", "allow", "bash", f"job{i}"]) for i in range(12)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * 12
    assert len(json.loads(policy(world, "show", "--json"))["approvals"]) == 13


def test_check_shows_the_rule_and_what_it_overrode(world):
    first = world.write(GLOBAL, '{"permission": {"bash": {\n"*": "ask",\n"git *": "allow"}}}')
    second = world.write(USER, '{"permission": {"bash": {"git *": {"action": "deny", "reason": "No"}}}}')
    assert world.pw("check", "-c", "git \x1b[2J").stdout.splitlines()[:4] == [
        "deny   run git \\x1b[2J",
        f'       the bash rule "git *" says deny (user, {second}:1): No',
        f'         overridden: the bash rule "git *" says allow (global, {first}:3)',
        f'         overridden: the bash rule "*" says ask (global, {first}:2)',
    ]


def test_check_lists_what_no_rule_covers_and_explains_a_built_in_ask(world):
    world.write(GLOBAL, {"permission": {"*": "allow"}})
    lines = world.pw("check", "-c", "nice ls > out; eval $X").stdout.splitlines()
    assert lines[:4] == ["allow  write out", "       no rule applies", "allow  run nice ls", "       no rule applies"]
    assert any(line.endswith("it runs shell text that cannot be read beforehand") for line in lines)


def test_a_tie_with_a_guard_reports_the_users_rule(world):
    world.write(GLOBAL, {"permission": {"*": "allow", "bash": {"cat *": "ask"}}})
    assert json.loads(world.pw("check", "--json", "-c", "cat ~/.ssh/id").stdout)["pattern"] == "cat *"


def test_only_the_packages_around_pi_are_read_without_asking(world):
    names = ["outside/npm/lib/node_modules", "outside/other/lib/node_modules"]
    for folder, name in zip([world.root / "outside/bin", world.project / "bin"], names):
        folder.mkdir()
        (folder / "pi").symlink_to(world.write(f"{name}/pi/cli.js", ""))
        world.write(f"{name}/x/README.md", "")
    world.env["PATH"] = f"{world.project}/bin:{world.root}/outside/bin"
    assert [tool(world, "read", path=f"{world.root}/{name}/x/README.md") for name in names] == ["allow", "ask"]


def test_batch_answers_every_line_at_once(world):
    world.write(GLOBAL, {"permission": {"*": "allow", "external_directory": "ask"}})
    process = world.start([world.permwrap, "check", "--batch"])
    answers = []
    for line in ("nonsense", "{}", '{"tool": "bash", "input": {"command": "ls\\u0000; rm a"}}',
                 '{"tool": "bash", "input": {"command": "env cat /etc/hosts /etc/hosts"}}'):
        process.stdin.write(line + "\n")
        process.stdin.flush()
        answers.append(json.loads(process.stdout.readline()))
    process.communicate()
    assert [answer["action"] for answer in answers] == ["deny", "deny", "deny", "ask"] and not process.returncode
    assert [command["program"] for command in answers[3]["commands"]] == ["env", "cat"]
    assert answers[3]["external"] == ["/etc/hosts"] and answers[3]["reason"] is None


@pytest.mark.parametrize("path", ["src/../.env", "'link'", "a\xa0b", "file://{}/%2Eenv", "@.env", "in/../.env"])
def test_no_spelling_of_a_tool_path_escapes_a_deny(world, path):
    world.write(GLOBAL, {"permission": {"*": "allow", "path": {"*/project/.env": "deny", "src/*": "allow"}}})
    for name, target in (("'link'", ".env"), ("a b", ".env"), ("in", "../../outside")):
        (world.project / name).symlink_to(target)
    assert tool(world, "read", path=path.format(world.project)) == "deny"


def test_command_effects_make_a_program_a_reader(world):
    config = {"permission": {"*": "allow", "external_directory_write": "deny"}}
    world.write(GLOBAL, config)
    assert check(world, "-c", "peek ../a") == "deny"
    world.write(GLOBAL, {**config, "commandEffects": {"peek": {"effects": ["read"], "unlessOption": ["-i"]}}})
    assert [check(world, "-c", text) for text in ("peek ../a", "peek -i ../a")] == ["allow", "deny"]


@pytest.mark.parametrize("name, text, kind", [
    (USER, '{"permission": {"bash": {"git push *": "deny", "git *": "allow"}}}', "shadowed"),
    (USER, '{"permission": {"bash": {"rm *": "deny", "ls": "ask", "*": "allow"}}}', "catch-all-last"),
    (USER, '{"permission": {"external_directory": {"../../outside": "allow"}}}', "directory"),
    (USER, '{"permission": {"external-directory": "deny"}}', "misspelt"),
    (USER, '{"permission": {"bash": {"a": "deny", "a": "allow"}}}', "repeated"),
    (USER, '{"permission": {"skill": "allow"}}', "replaces"),
    (PROJECT, '{"permission": {"skill": {"a": "allow"}}}', "loosens"),
    (PROJECT, '{"permission": {"skill": {"b": "deny"}}}', None),
    (USER, '{"permission": {"bash": {"git *": "allow", "git push *": "deny"}}}', None),
])
def test_lint(world, name, text, kind):
    world.write(GLOBAL, {"permission": {"skill": {"a": "deny"}}})
    path = world.write(name, text)
    result = world.pw("policy", "lint", "--json")
    assert [(f["kind"], f["file"]) for f in json.loads(result.stdout)] == ([(kind, str(path))] if kind else [])
    assert result.returncode == bool(kind)


def imported(world, name, settings):
    world.write(name, settings)
    result = world.pw("policy", "import")
    assert result.returncode == 0, result
    world.write(USER, result.stdout)
    return result.stderr


def test_import_from_claude_code(world):
    world.write("home/.claude/settings.json", {"permissions": {"deny": ["Bash(git push:*)", "Read(id_rsa)"]}})
    notes = imported(world, "home/project/.claude/settings.json", {"permissions": {
        "allow": ["Bash(git *)", "Edit(/src/**/*.ts)", "Read(~/docs/**)", "mcp__gh__list", "WebSearch"],
        "deny": ["Read(./secrets)"], "additionalDirectories": ["../lib/"]}})
    assert "WebSearch: no equivalent" in notes
    assert [check(world, "-c", text) for text in ("git log", "git push", "make")] == ["allow", "deny", "ask"]
    assert [tool(world, "edit", path=p) for p in ("src/a.ts", "src/b/a.ts", "a.ts")] == ["allow", "allow", "ask"]
    paths = ("a/id_rsa", "secrets/a", "~/docs/a/b", "~/a", "../lib/a")
    world.write("home/a", "")
    assert [tool(world, "read", path=path) for path in paths] == ["deny", "deny", "allow", "ask", "allow"]
    assert [tool(world, "mcp", tool=name) for name in ("gh:list", "gh:drop")] == ["allow", "ask"]


def test_import_from_opencode(world):
    notes = imported(world, "home/project/opencode.json", {"permission": {
        "bash": {"*": "ask", "git *": "allow"}, "edit": {"*.lock": "deny"}, "glob": "deny", "doom_loop": "ask"}})
    assert "doom_loop: no equivalent" in notes
    assert [check(world, "-c", text) for text in ("git log", "make")] == ["allow", "ask"]
    assert [tool(world, "write", path="a.lock"), tool(world, "find"), tool(world, "ls")] == ["deny", "deny", "allow"]
    assert check(world, "--write", "a.lock") == "deny"


def test_the_schema_lists_keys_that_permwrap_knows(world):
    keys = json.loads((HERE / "../../docs/config.schema.json").read_text())["properties"]
    samples = {"boolean": False, "integer": 1, "array": [], "object": {}, "string": "a"}
    world.write(USER, {key: samples[schema.get("type", "object")] for key, schema in keys.items()})
    result = world.pw("check", "--read", "a")
    assert (result.returncode, result.stderr, len(keys)) == (0, "", 22)
