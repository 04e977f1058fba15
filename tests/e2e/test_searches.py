"""Searches without traps: they answer as trapped ones do, and give nothing away."""

import json
import os
import random
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from asking import eventually
from test_masks import MASK, VALUE, for_model
from world import GLOBAL

SECRET = "SECRET-2c9e"
FOLDERS = 320  # enough for the route to pay, even for a search that opens no file
RULES = {"*.env": "deny", "*.key": "ask"}
# Runs each command, and tells by how often it had to wait whether its opens were trapped.
OBSERVER = """
import json, os, subprocess, sys, tempfile
for argv in json.load(sys.stdin):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        child = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        out.seek(0), err.seek(0)
        print(json.dumps({"status": status, "out": out.read(), "err": err.read(), "trapped": usage.ru_nvcsw > 150}))
"""
FD = shutil.which("fd") or shutil.which("fdfind")
needs_rg = pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")


def furnish(world, rules=RULES):
    world.write(GLOBAL, {"permission": {"*": "allow", "path": rules, "external_directory": "ask"}})
    world.write("home/project/observe.py", OBSERVER)
    for number in range(FOLDERS):
        world.write(f"home/project/tree/{number % 8}/{number}/file.c", f"word {number}\n" * 40)
    for name in ("home/project/tree/1/9/x.env", "home/project/tree/2/a.key", "outside/file"):
        world.write(name, f"word {SECRET}\n")


def observe(world, commands, *options):
    result = world.pw(*options, "--", "/usr/bin/python3", "observe.py", stdin=json.dumps(commands), limit=120)
    assert result.returncode == 0, result
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def compare(world, commands):
    """Returns what each command gave on the route, which must be what it gives with traps."""
    def comparable(argv, seen):
        order = list if argv[0] in ("grep", "find") else sorted
        return argv, seen["status"], order(seen["out"].splitlines()), order(seen["err"].splitlines())

    fast, said = observe(world, commands, "--ask", "deny")
    slow, said_slow = observe(world, commands, "--ask", "deny", "--no-shortcuts")
    for argv, one, other in zip(commands, fast, slow):
        assert comparable(argv, one) == comparable(argv, other)
    assert set(said.splitlines()) == set(said_slow.splitlines())
    return fast


def random_command(chance):
    def some(*choices):
        return [word for choice in choices if chance.random() < 0.25 for word in choice.split()]

    operands = chance.choice([[], ["."], ["tree"], ["./tree/"], ["tree", "extra"], ["tree", "extra/plain"], ["tree/../tree"],
                              ["extra/plain", *(f"tree/{number % 8}/{number}/file.c" for number in range(FOLDERS))]])
    pattern = chance.choice(["word", "word.1", "SECRET", "absent"])
    return chance.choice([argv for argv in [
        ["grep", chance.choice(["-r", "-r", "-rl", "-rc", "-R"]), *some("-n", "-i", "-m 1", "--exclude-dir=3", "--include *.c"),
         pattern, *operands],
        ["rg", *some("-n", "--hidden", "-l", "-u", "-g !*.c", "-m1", "-C 1"), "-e", pattern, *operands],
        ["rg", "--files", *some("--hidden", "--no-ignore"), *operands],
        ["find", *operands, *some("-type f", "-name *e*", "-size -2", "! -empty")],
        [FD, *some("-H", "-I", "-t f"), "e", *operands],
    ] if argv[0] and shutil.which(argv[0])])


@pytest.mark.parametrize("seed", range(6))
def test_random_searches_give_what_trapped_ones_give(world, seed):
    chance = random.Random(seed)
    patterns = ["*.env", "*.key", "*.env.*", "*/sub/*.pem", "tree/3/*.pem", "*a b*", "*?.p?m", "extra/sub/x.env", "*/é*"]
    rules = {pattern: chance.choice(["deny", "ask", "allow"]) for pattern in chance.sample(patterns, 6)}
    furnish(world, rules)
    world.write("home/project/extra/plain", "word\n")
    names = ["x.env", ".env", ".env.local", "a.key", "b.pem", "a b", "é.c", ".hidden", "plain.txt", "skip.log", ".gitignore"]
    for _ in range(30):
        folder = chance.choice(["extra", "extra/sub", "tree", "tree/3", "tree/3/11", "tree/5/sub", "tree/.dot", "tree/build"])
        name = chance.choice(names)
        world.write(f"home/project/{folder}/{name}", "*.log\n" if name == ".gitignore" else f"word {SECRET}\n")
    for name, target in (("to-env", "1/9/x.env"), ("to-outside", world.root / "outside"), ("link.env", "0/0/file.c")):
        (world.project / "tree" / name).symlink_to(target)
    world.write("home/project/.git/info/exclude", "plain.txt\n")
    world.write("home/project/.ignore", "build\n")
    world.write("home/.config/git/ignore", "b.pem\n")
    commands = [["grep", "-r", "word", "tree"], *(random_command(chance) for _ in range(24))]
    untrapped = [argv[0] for argv, seen in zip(commands, compare(world, commands)) if not seen["trapped"]]
    assert len(untrapped) >= 8 and "grep" in untrapped


@pytest.mark.parametrize("argv", [
    ["grep", "-r", "word", "tree"], ["find", "tree", "-name", "*.c"], pytest.param(["rg", "word"], marks=needs_rg),
    pytest.param([FD, "file"], marks=pytest.mark.skipif(not FD, reason="needs fd")),
])
def test_each_searcher_takes_the_route_unless_shortcuts_are_off(world, argv):
    furnish(world)
    assert [observe(world, [argv], *options)[0][0]["trapped"] for options in ([], ["--no-shortcuts"])] == [False, True]


def plain_files(world):
    return sorted(str(path.relative_to(world.project)) for path in world.project.glob("tree/*/*/file.c"))


@pytest.mark.parametrize("start", [["grep", "-c"], ["grep", "-rs"], pytest.param(["rg", "-n"], marks=needs_rg)])
def test_a_search_of_many_named_files_takes_the_route(world, start):
    furnish(world)
    assert not compare(world, [[*start, "word.1", *plain_files(world)]])[0]["trapped"]


@pytest.mark.parametrize("odd", ["tree/2/a.key", "tree/1/9/x.env", "to-env", "link.env", "../../outside/file", "tree", "missing"])
@pytest.mark.parametrize("option", ["-n", "-s"])
def test_one_named_file_that_is_not_plain_has_the_search_trapped(world, odd, option):
    furnish(world)
    (world.project / "to-env").symlink_to("tree/1/9/x.env")
    (world.project / "link.env").symlink_to("tree/0/0/file.c")
    seen = compare(world, [["grep", option, "word", *plain_files(world), odd]])[0]
    assert seen["trapped"] and SECRET not in seen["out"]


@pytest.mark.parametrize("host", [["linux-5.15"], ["docker", "landlock-4"]])
def test_older_kernels_and_containers(world, host):
    furnish(world)
    world.hide(*host)
    seen = compare(world, [["grep", "-r", "word", "tree"], ["find", "tree"]])
    assert not any(one["trapped"] or SECRET in one["out"] for one in seen)


@pytest.mark.skipif(not os.environ.get("AGENT_BIN"), reason="needs AGENT_BIN")
@pytest.mark.parametrize("name, words", [
    ("rg", "--no-config --hidden --no-follow-any -l word ."), ("bfs", "-S dfs -regextype findutils-default tree -name *.c"),
    ("ugrep", "-G --ignore-files --hidden -I --exclude-dir=.git -rl word tree"),
])
def test_the_searchers_inside_claude_code_take_it(world, name, words):
    furnish(world)
    claude = Path(os.environ["AGENT_BIN"], "claude").resolve()
    world.write(GLOBAL, {"permission": {"*": "allow", "path": RULES, "external_directory_write": "ask"}})
    seen = compare(world, [["bash", "-c", f'set -f; exec -a {name} "$0" {words}', str(claude)]])[0]
    assert not seen["trapped"] and seen["out"].count("file.c") == FOLDERS


@pytest.mark.skipif(not os.environ.get("AGENT_BIN"), reason="needs AGENT_BIN")
@pytest.mark.parametrize("link", [None, ".ignore", "tree/3/.gitignore", ".git/info/exclude", "tree/4/.git/info/exclude", "../.ignore"])
def test_claude_codes_refusal_of_symlinks_holds_on_the_route(world, link):
    """With --no-follow-any, its ripgrep passes over an ignore file that is a symlink, and takes only `.` and no sort by path."""
    furnish(world)
    world.write(GLOBAL, {"permission": {"*": "allow", "path": RULES, "external_directory_write": "ask"}})
    world.write("home/project/.git/HEAD", "")
    (world.project / "tree/to-folder").symlink_to("0")
    if link:
        (world.project / link).parent.mkdir(parents=True, exist_ok=True)
        (world.project / link).symlink_to(world.write("home/project/tree/0/ignored", "file.c\n"))
    claude = Path(os.environ["AGENT_BIN"], "claude").resolve()
    commands = [["bash", "-c", f'exec -a rg "$0" --no-config --no-follow-any -l word {words}', str(claude)]
                for words in (".", "tree", "--sort path .", "--sort=modified .")]
    seen = compare(world, commands)[0]
    assert not seen["trapped"] and seen["out"].count("file.c") == FOLDERS


@pytest.mark.parametrize("options", [[], ["--no-shortcuts"]])
def test_a_search_skips_a_protected_file_without_asking_unless_it_is_named(world, options):
    furnish(world)
    world.write("home/project/t.sh", 'grep -r SECRET "$@"')
    result = world.pw(*world.asker("allow"), *options, "--", "sh", "t.sh", "tree")
    lines = [line for line in result.stderr.splitlines() if line.startswith("permwrap")]
    assert (result.returncode, result.stdout, world.prompts(), len(lines)) == (2, "", [], 2)
    assert {Path(record["value"]).name for record in world.audit() if record["event"] == "file"} >= {"x.env", "a.key"}
    result = world.pw(*world.asker("allow"), *options, "--", "sh", "t.sh", "tree", "tree/2/a.key")
    assert f"tree/2/a.key:word {SECRET}" in result.stdout and len(world.prompts()) == 1


def test_a_search_under_a_catch_all_still_asks(world):
    furnish(world, {"*": "ask", "tree": "allow", "tree/0": "allow"})
    result = world.pw(*world.asker("allow"), "-c", "grep -rl word tree/0 | head -n 1")
    assert "file.c" in result.stdout and world.prompts()


def test_what_yolo_lets_a_search_read_is_masked(world):
    furnish(world)
    world.write("home/.config/permwrap/config.json", {"yoloMode": True})
    world.write("home/project/tree/7/319/a/b/deep.key", f"TOKEN={VALUE}\n")
    assert for_model(world, "grep -rh TOKEN= tree").stdout == f"TOKEN={MASK}\n"


def test_a_list_that_was_kept_does_not_outlive_a_change(world):
    furnish(world)
    search = [["grep", "-rh", "SECRET", "tree"]]
    world.write("home/project/tree/4/4/later.txt", SECRET + "\n")
    assert compare(world, search)[0]["out"] == SECRET + "\n"
    kept, = (world.root / "home/.local/state/permwrap/searches").iterdir()
    times = os.stat(world.project / "tree/4/4")
    (world.project / "tree/4/4/later.txt").rename(world.project / "tree/4/4/later.env")
    os.utime(world.project / "tree/4/4", ns=(times.st_atime_ns, times.st_mtime_ns))
    world.write("home/project/tree/5/5/other.txt", SECRET + " too\n")
    assert compare(world, search)[0]["out"] == SECRET + " too\n"
    world.write(GLOBAL, {"permission": {"*": "allow", "path": {**RULES, "*.txt": "deny"}}})
    assert compare(world, search)[0]["out"] == ""
    kept.write_bytes(kept.read_bytes().replace(b"Fx.env", b"px.env"))
    seen = compare(world, search)[0]
    assert seen["out"] == "" and not seen["trapped"]


def test_a_change_is_noticed_in_any_of_enough_folders_for_several_threads(world):
    furnish(world)
    for number in range(1200):
        (world.project / f"tree/wide/{number}").mkdir(parents=True)
    search = [["grep", "-rh", "SECRET", "tree"]]
    assert not observe(world, search)[0][0]["trapped"]
    for number in range(0, 1200, 25):
        world.write(f"home/project/tree/wide/{number}/new.env", SECRET)
    seen = compare(world, search)[0]
    assert seen["out"] == "" and not seen["trapped"]


@pytest.mark.parametrize("change, argv", [
    ("mkdir tree/closed.env; echo word > tree/closed.env/inner", "find tree"),
    ("ln tree/1/9/x.env tree/1/9/second", "grep -r SECRET tree"),
    ("ln -s tree link", "grep -r word.7 link/"),
    ("ln -s $OUT tree/out", "grep -R SECRET tree"),
    ("true", "grep -r SECRET tree ../../outside"),
    ("echo word.7 > patterns", "grep -r -f patterns tree"),
    ("true", "find tree -name x.env -exec cat {} +"),
    ("chmod 0 tree/6/6", "grep -rc word tree"),
    ("mkfifo tree/fifo", "grep -rc word tree"),
    pytest.param("mkdir -p .git; printf '[core]\\nexcludesFile = ~/.gitignore\\n' > ~/.gitconfig; echo 7 > ~/.gitignore",
                 "rg -l word tree", marks=needs_rg),
    pytest.param("echo 7 > names; ln -s ../../names tree/7/.ignore", "rg -l word tree", marks=needs_rg),
    pytest.param("mkdir -p g/info; echo 7 > g/info/exclude; echo . > g/commondir; echo gitdir: $PWD/g > tree/7/.git",
                 "rg -l word tree", marks=needs_rg),
])
def test_what_landlock_cannot_tell_apart_is_answered_as_with_traps(world, change, argv):
    furnish(world)
    world.run(["bash", "-ec", change]).check_returncode()
    compare(world, [argv.split()])


@pytest.mark.parametrize("text", [
    "grep -r word tree 2>&1 | md5sum",
    "grep -rh word tree tree | { read -r line; }; echo ${PIPESTATUS[0]}",
    "trap '' PIPE; grep -rh word tree | true; echo ${PIPESTATUS[0]}",
    "grep -r word tree | head -n 2; echo ${PIPESTATUS[0]}",
    "grep -r word tree > /dev/full; echo $?",
    "grep -r word.7 tree > tree/found; echo $?; rm tree/found",
    "echo word input | { grep -r input tree; cat; }",
    "echo word input | grep -r input tree -",
    "cd tree/0; grep -r word.8 .. | sort | md5sum",
    pytest.param("echo word input | rg input", marks=needs_rg),
    pytest.param("rg word tree | { read -r line; }; echo ${PIPESTATUS[0]}", marks=needs_rg),
])
def test_streams_and_statuses_are_as_they_are_bare(world, text):
    furnish(world, {})
    bare, wrapped = world.run(["bash", "-c", text]), world.pw("--ask", "allow", "-c", text)
    assert (wrapped.returncode, wrapped.stdout, bool(wrapped.stderr)) == (bare.returncode, bare.stdout, bool(bare.stderr))


def install_searcher(world, tools, folder="home/tools"):
    furnish(world)
    world.write(GLOBAL, {"permission": {"*": "allow", "path": RULES, "external_directory": "ask",
                                        "external_directory_read": {"~/tools/*": "allow"}}})
    return world.write(f"{folder}/rg", (tools / "searcher").read_bytes(), 0o755)


def await_searcher(program, name):
    def find():
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (folder / "exe").readlink() == program and (folder / "comm").read_text().strip() == name:
                    return folder

    return eventually(find, 60)


@pytest.mark.parametrize("action, answer", [
    ("read:tree/1/9/file.c", "done"), ("read:tree/1/9/x.env", "refused"), ("read:tree/2/a.key", "refused"),
    ("read:../../outside/file", "refused"), ("read:observe.py", "refused"), ("read:/proc/1/cmdline", "refused"),
    *((f"{action}:tree/0/0/file.c", "trapped") for action in "write empty remove chmod socket fork".split()),
])
def test_a_searcher_can_only_read_what_is_allowed(world, tools, action, answer):
    program = install_searcher(world, tools)
    before = os.stat(world.project / "tree/0/0/file.c")
    assert world.pw("--ask", "deny", "--", program, action, "tree").stdout == answer + "\n"
    after = os.stat(world.project / "tree/0/0/file.c")
    assert (after.st_size, after.st_mode) == (before.st_size, before.st_mode)


@pytest.mark.parametrize("name, answer", [("tree/0/0/file.c", "done"), ("tree/1/9/x.env", "refused"), ("observe.py", "refused")])
def test_a_searcher_of_named_files_can_read_only_those(world, tools, name, answer):
    program = install_searcher(world, tools)
    assert world.pw("--ask", "deny", "--", program, f"read:{name}", *plain_files(world)).stdout == answer + "\n"


@pytest.mark.parametrize("options", [[], ["--no-follow-any"]])
def test_a_searcher_cannot_empty_a_file_through_openat2(world, tools, options):
    program = install_searcher(world, tools)
    assert world.pw("--", program, "empty2:tree/0/0/file.c", "tree", *options).stdout == "refused\n"
    assert (world.project / "tree/0/0/file.c").read_text()


def test_a_searcher_that_the_command_could_have_written_is_trapped(world, tools):
    program = install_searcher(world, tools, "home/project/bin")
    assert world.pw("--", program, "read:tree/0/0/file.c", "tree").stdout == "trapped\n"


@pytest.mark.parametrize("name", ["tree/3/late.env", "tree/3/new/.env"])
def test_a_secret_that_comes_and_goes_during_a_search_is_not_passed_on(world, tools, name):
    program = install_searcher(world, tools)
    process = world.start([world.permwrap, "--ask", "deny", "--", program, f"catch:{name}", "tree"])
    await_searcher(program, "waiting")
    late = world.write(f"home/project/{name}", SECRET)
    await_searcher(program, "caught")
    late.unlink()
    assert process.communicate(timeout=20) == ("trapped\n", "")
    assert sum(record["event"] == "exec" for record in world.audit()) == 1


@pytest.mark.parametrize("move", ["mv held tree/3/held", "mv tree/3 three", "mv tree moved", "ln held/x.env tree/y.env"])
def test_a_searcher_is_ended_before_a_command_moves_a_protected_file_its_way(world, tools, move):
    program = install_searcher(world, tools)
    world.write(GLOBAL, {"permission": {"*": "allow", "path_read": RULES, "external_directory_write": "ask"}})
    world.write("home/project/held/x.env", SECRET)
    process = world.start([world.permwrap, "--ask", "deny", "--", program, "catch:never", "tree"])
    searcher = await_searcher(program, "waiting")
    assert world.pw("-c", "mv observe.py other.py; mkdir a; mv a b").returncode == 0 and searcher.exists()
    assert world.pw("--ask", "deny", "--", "sh", stdin=move).returncode == 0 and not searcher.exists()
    assert process.communicate(timeout=20) == ("trapped\n", "")


def test_the_run_cannot_look_into_a_searcher_which_ends_with_its_stand_in(world, tools):
    program = install_searcher(world, tools)
    world.write("home/project/t.sh", f"""{program} catch:never tree & read -r pid
for part in fd/1 environ mem; do (: < /proc/$pid/$part) 2> /dev/null && echo opened $part; done
kill -TERM $!; wait $!; echo $?""")
    process = world.start([world.permwrap, "--ask", "deny", "--", "bash", "t.sh"])
    searcher = await_searcher(program, "waiting")
    assert process.communicate(searcher.name + "\n", timeout=20)[0] == f"{128 + signal.SIGTERM}\n"
    eventually(lambda: not searcher.exists(), 60)
