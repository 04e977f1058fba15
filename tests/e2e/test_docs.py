"""The docs' examples work as printed, and the manual page and the completions know every option."""

import json
import os
import re
import shutil
import subprocess

import jsonschema
import pytest

from screen import Screen
from world import HERE

TOP = HERE.parents[1]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
PACKAGE = TOP / "scripts/package"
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
    return [pytest.param(text, id=text.split("\n")[0]) for text in page.read_text().split("\n## ") if "```console" in text]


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


@pytest.mark.parametrize("section", sections(TOP / "docs/recipes.md"))
def test_a_recipe_works(world, section):
    furnish(world)
    for language, text in blocks(section):
        if language == "jsonc":
            world.write(text.split("\n")[0].replace("// ~", "home"), text)
        for command, want in steps(text):
            assert_printed(world, world.run(["bash", "-c", f"exec 2>&1; {command}"]).stdout, want)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_the_readmes_transcript_is_real(world):
    furnish(world)
    transcript = blocks(PAGES[0].read_text())[0][1]
    with Screen(world) as screen:
        for count, (command, want) in enumerate(steps(transcript), 2):
            screen.keys(command, "Enter")
            for question, answer in re.findall(r"^(Type a letter.*:) (.)$", want, re.M):
                screen.wait_for(question)
                screen.keys(answer, "Enter")
            screen.wait_for("\n$", count - 1)
        assert_printed(world, re.sub(r" +$", "", screen.text(), flags=re.M), transcript + "$")


@pytest.mark.parametrize("config", [pytest.param(text, id=page.name) for page in PAGES for language, text in blocks(page.read_text())
                                    if language.startswith("json") and re.search(r'"(permission|append|sandbox)": *{', text)])
def test_an_example_config_is_valid(world, config):
    result = world.pw("policy", "lint", "--config", world.write("example.json", config))
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    jsonschema.validate(json.loads(re.sub(r"(^|\s)//.*", "", config)), json.loads((TOP / "docs/config.schema.json").read_text()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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
    lines = re.findall(r"^(?:[Uu]sage:.*|\s+(?:permwrap \w+ [\[(].*|-.*?(?:  |$)|\w+ \[--.*?(?:  |$)))", text, re.M)
    return set(re.findall(r"--[a-z][a-z-]+", " ".join(lines)))


def test_the_manual_page_is_complete(world):
    page = (PACKAGE / "permwrap.1").read_text().replace("\\-", "-")
    assert len(subcommands(world)) > 5 and [word for word in [*subcommands(world), *options(world)] if word not in page] == []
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
    wanted = {"": set(subcommands(world)), "--": options(world), "--ask ": {"auto", "deny", "allow"}, "setup ": {"pi", "gemini"},
              "policy ": {"show", "trust"}, "policy allow ": {"network", "path_read"}, "session -- gre": {"grep"},
              **{f"{name} --": options(world, name) for name in subcommands(world)}}
    for line, words in wanted.items():
        world.env["LINE"] = f"permwrap {line}"
        offered = world.run([shell, "-c", COMPLETERS[shell]]).stdout
        assert words - set(offered.split()) == set(), line
