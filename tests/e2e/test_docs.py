"""The docs' examples work as printed, and the manual page, the completions and the schema know every option."""

import json
import os
import re
import shutil
import subprocess

import jsonschema
import pytest

from asking import eventually
from driving import needs_agents, put_on_path, shell_call
from model import Model
from screen import Screen
from test_agent_dialogs import set_up_claude
from test_real_agents import offline  # noqa: F401
from world import HERE

TOP = HERE.parents[1]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
PACKAGE = TOP / "scripts/package"
SCHEMA = json.loads((TOP / "docs/config.schema.json").read_text())
AGENTS = {"claude", "codex", "gemini", "opencode", "pi"}
FILES = {
    "project/.env": "KEY=dummy\n",
    "project/setup.sh": "cat .env\n",
    "project/job.sh": "cat ../library/api.h\n",
    "project/Makefile": "test:\n\t@. ./.env && echo tests pass\n",
    "library/api.h": "int answer(void);\n",
    "notes/todo.txt": "buy milk\n",
    ".npmrc": "registry=https://registry.example.org/\n",
}


def blocks(text):
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)


def sections(page):
    return [pytest.param(text, id=f"{page.stem}: {text.splitlines()[0]}") for text in page.read_text().split("\n## ")
            if "```console" in text]


def furnish(world):
    for name, content in FILES.items():
        world.write(f"home/{name}", content)
    world.env["PATH"] = f"{os.path.dirname(world.permwrap)}:{world.env['PATH']}"
    world.run(["sh", "-c", "git init -q && git -c user.name=T -c user.email=t@localhost commit -q --allow-empty -m first"])


def steps(transcript):
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.M)


def assert_printed(world, got, want):
    got = got.replace(world.env["HOME"], "/home/me").strip()
    assert re.fullmatch(".*".join(map(re.escape, want.strip().split("…"))), got, re.S), got


@pytest.mark.parametrize("section", [section for page in (TOP / "docs/recipes.md", TOP / "docs/policy.md",
                                                          HERE / "data/recipes-0.1.1.md") for section in sections(page)])
def test_a_recipe_works(world, section):
    furnish(world)
    for language, text in blocks(section):
        if language == "jsonc":
            world.write(text.split("\n")[0].replace("// ~", "home"), text)
        for command, want in steps(text):
            assert_printed(world, world.run(["bash", "-c", f"exec 2>&1; {command}"]).stdout, want)


@needs_agents
@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_the_readmes_transcript_is_real(world):
    furnish(world)
    put_on_path(world)
    world.write("home/project/draft/plan.md", "plan\n")
    (start, during), (undo, undone) = steps(dict(blocks(PAGES[0].read_text()))["console"])
    _, prompt, summary = during.split("…\n")
    question, answer = prompt.strip().rsplit(" ", 1)
    with Model([shell_call("claude", command) for command in ("cat ~/notes/todo.txt", "git clean -fd draft")]) as model:
        set_up_claude(world, model)
        world.write("home/.claude/settings.json", {"permissions": {"defaultMode": "default"}})
        with Screen(world) as screen:
            screen.keys(f"SHELL=/bin/bash {start}; sleep 600", "Enter")
            eventually(lambda: question in re.sub(r" +$", "", screen.text(), flags=re.M), 90)
            screen.keys(answer, "Enter")
            eventually(lambda: len(model.told) == 2, 90)
            assert "buy milk" in model.told[0] and not (world.project / "draft").exists()
            eventually(lambda: screen.keys("C-d") or summary.strip() in screen.text(), 90)
    assert_printed(world, world.run(undo.split()).stdout, re.sub(r"^run [-\w :]+", "run …", undone))
    assert (world.project / "draft/plan.md").read_text() == "plan\n"


@pytest.mark.parametrize("config", [pytest.param(text, id=page.name) for page in PAGES for language, text in blocks(page.read_text())
                                    if language.startswith("json") and re.search(r'"(permission|append|commands|sandbox)": *{', text)])
def test_an_example_config_is_valid(world, config):
    result = world.pw("policy", "lint", "--config", world.write("example.json", config))
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    jsonschema.validate(json.loads(re.sub(r"(^|\s)//.*", "", config)), SCHEMA)


def keys_in(schema):
    """The names of all properties, at any depth."""
    children = schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else []
    return {*(schema.get("properties", ()) if isinstance(schema, dict) else ()), *(key for child in children for key in keys_in(child))}


def test_the_schema_has_every_key_that_a_config_may_have():
    accepted = set(re.findall(r'{"([$\w]+)", check_\w+}', (TOP / "policy/config/validate.c").read_text()))
    assert len(accepted) > 25 and accepted - keys_in(SCHEMA) == set()


@pytest.mark.parametrize("page", [*PAGES, TOP / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / (name or page.name)).read_text()
        headings = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.M)]
        assert not anchor or anchor in headings, f"{name}#{anchor}"


def test_troubleshooting_quotes_real_messages():
    source = "".join(path.read_text() for part in ("supervisor", "policy") for path in (TOP / part).rglob("*.c"))
    messages = re.findall(r"^\| `([^`]+ [^`]+ [^`]+|kernel[^`]+)` [|2]", (TOP / "docs/troubleshooting.md").read_text(), re.M)
    assert messages and [message for message in messages if message not in source] == []


def subcommands(world):
    return re.findall(r"^  ([a-z]+)  ", world.pw("--help").stdout, re.M)


def options(world, *subcommand):
    """The long options that a help text lists or shows in its usage lines."""
    text = world.pw(*subcommand, "--help").stdout
    lines = re.findall(r"^(?:[Uu]sage:.*|Options: .*|\s+(?:permwrap \w+ [-\[(].*|-.*?(?:  |$)|\w+ \[--.*?(?:  |$)))",
                       text.split("xamples:")[0], re.M)
    return set(re.findall(r"--[a-z][a-z-]+", " ".join(lines)))


def test_the_version_heads_the_changelog(world):
    assert world.pw("--version").stdout.split()[1] == re.search(r"^## (\d.*)", (TOP / "CHANGELOG.md").read_text(), re.M)[1]


def test_the_manual_page_is_complete(world):
    page = re.sub(r"\\f[BIR]", " ", (PACKAGE / "permwrap.1").read_text().replace("\\-", "-"))
    parts = {part.split()[0]: set(re.findall(r"[\w.-]*\w", part)) for part in re.split(r"^\.S[HS] ", page, flags=re.M)}
    assert len(subcommands(world)) > 5
    wanted = {"SYNOPSIS": AGENTS, "OPTIONS": options(world), **{name: options(world, name) for name in subcommands(world)},
              "CONFIGURATION": {f"sandbox.{key}" for key in SCHEMA["properties"]["sandbox"]["properties"]}}
    for name, words in wanted.items():
        assert words - parts[name] == set(), name
    if shutil.which("groff"):
        assert subprocess.run(["groff", "-man", "-ww", "-z", PACKAGE / "permwrap.1"], capture_output=True).stderr == b""


# Each prints what the shell offers for the line in $LINE, given the completion script in $SCRIPT.
COMPLETERS = {
    "bash": """. "$SCRIPT"; read -ra COMP_WORDS <<< "$LINE."; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
               COMP_WORDS[-1]=${COMP_WORDS[-1]%.}; _permwrap; echo "${COMPREPLY[@]}" """,
    "fish": "source $SCRIPT; complete -C $LINE | cut -f1",
    "zsh": r"""cp $SCRIPT _permwrap; zmodload zsh/zpty; zpty shell zsh -f
               zpty -w shell 'fpath+=($PWD); autoload compinit; compinit -u -D; bindkey % list-choices; bindkey , kill-whole-line'
               zpty -w shell 'compadd() { local -a m; builtin compadd -O m "$@"; print -l -- $m >> offered; builtin compadd "$@" }'
               : > offered; zpty -w shell "$LINE%,echo END\$?"; zpty -r shell out '*END0*'; cat offered""",
}


@pytest.mark.parametrize("shell", COMPLETERS)
def test_completions_offer_every_word(world, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    world.env["SCRIPT"] = str(world.write("script", (PACKAGE / f"permwrap.{shell}").read_text()))
    world.env["PATH"] += f":{os.path.dirname(world.permwrap)}"
    needs = set(re.findall(r'^    {"([a-z-]+)", "', (TOP / "policy/knowledge/needs.c").read_text(), re.M))
    wanted = {"": {*subcommands(world), *AGENTS}, "--": options(world), "--ask ": {"auto", "deny", "allow"}, "--ask deny ": AGENTS,
              "setup ": AGENTS, "policy ": set(re.findall(r"^  ([a-z]+) ", world.pw("policy", "--help").stdout, re.M)) - {"permwrap"},
              "policy allow --everywhere ": {"network", "path_read", "need", "outside"}, "policy allow need ": needs,
              "session -- gre": {"grep"}, "outside -- gre": {"grep"}, "audit ": {"suggest"},
              **{f"{name} --": {"--help", *options(world, name)} for name in subcommands(world)}}
    assert needs

    def offered(line):
        world.env["LINE"] = f"permwrap {line}"
        return set(world.run([shell, "-c", COMPLETERS[shell]]).stdout.split())

    for line, words in wanted.items():
        assert words - offered(line) == set(), line
    for line in ("claude --", "--ask deny claude --"):
        assert "--asker" not in offered(line), line
