"""`permwrap audit` on logs that the tests write themselves."""

import json
import os
import pty
import random
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from world import HERE

LOG = "home/.local/state/permwrap/audit.jsonl"
V1 = (HERE / "data/audit-v1.jsonl").read_text()
V1_TREE = """\
run 0a1b2c3d4e5f  2027-01-02 10:00:00  exit 2 after 2.5 s  in /home/me/app
$ cd src && API_TOKEN=*** make test
├─ [parsed] cd src  (the text names src)
├─ [parsed] make test
└─ make test
   ├─ sh -c 'python3 test.py'  (/usr/bin/dash)
   │  ├─ [parsed] python3 test.py
   │  └─ python3 test.py
   │     ├─ [prompt] read /srv/data/a.csv  (external_directory "*", global; answer: allow)
   │     ├─ [external] read /srv/data/a.csv  (external_directory "*", global; answer: allow)
   │     ├─ [refused] read /home/me/app/.env  (path "*.env", global; has keys)
   │     └─ [refused] connect example.test:443  (network default, builtin; answer: nobody)
   ├─ [refused] git push  (bash "git push *", global; answer: deny)
   └─ [gap] rm a.o  (cut in the log; records lost before this one: 2)
"""
HOSTILE = "\x1b[2J\x9b2J\u202e\r\n\"'></code></script><img src=x onerror=document.title='BROKEN'>"


@pytest.fixture(autouse=True)
def utc(world):
    world.env["TZ"] = "UTC"


def line(run, event, time="2027-01-02T11:00:00.000Z", **fields):
    return json.dumps({"time": time, "run": run, "event": event, **fields}, separators=(",", ":")) + "\n"


def start(world, run, text="true", project=None, **fields):
    project = str(project or world.project)
    return line(run, "run", version=1, project=project, cwd=project, value=text, **fields)


def ask(value, surface="external_directory", access="read", answer="auto", origin="global"):
    return line("a", "file", value=str(value), access=access, action="ask", surface=surface, origin=origin,
                answer=answer)


def records(world, *options):
    return [json.loads(text) for text in world.pw("audit", "--json", *options).stdout.split("\n") if text]


@pytest.mark.parametrize("spell", [
    lambda text: text,
    lambda text: text.replace("\n", "\r\n\r\n"),
    lambda text: "\ufeff" + text.rstrip(),
    lambda text: "".join(json.dumps(json.loads(one), sort_keys=True) + "\n" for one in text.splitlines()),
])
def test_version_1_opens_whole(world, spell):
    world.write(LOG, spell(V1))
    shown = world.pw("audit", "--run", "0a1b")
    assert (shown.stdout, shown.stderr) == (V1_TREE, "")
    assert records(world, "--all") == [json.loads(text) for text in V1.splitlines()]


@pytest.mark.parametrize("options, values", [
    (["--action", "deny"], ["/home/me/app/.env"]),
    (["--action", "refused"], ["/home/me/app/.env", "example.test:443", "/usr/bin/git"]),
    (["--path", "*.env"], ["/home/me/app/.env"]),
    (["--path", "/srv", "--action", "ask"], ["/srv/data/a.csv"] * 2),
    (["--command", "git *"], ["/usr/bin/git"]),
    (["--command", "cd s", "--path", "src"], ["cd src"]),
    (["--since", "2027-01-02 10:00:02", "--command", "rm"], ["/usr/bin/rm"]),
    (["--until", "2027-01-02T12:00:02+02:00", "--path", "/"], ["/usr/bin/make", "/usr/bin/dash", "/usr/bin/python3"]),
    (["--since", "2027-01-03"], []),
])
def test_filters(world, options, values):
    world.write(LOG, V1)
    assert [record["value"] for record in records(world, "--all", *options)] == values


def test_a_filtered_tree_keeps_the_processes_that_led_there(world):
    world.write(LOG, V1)
    assert world.pw("audit", "--all", "--action", "deny").stdout.splitlines()[2:] == [
        "└─ make test", "   └─ sh -c 'python3 test.py'  (/usr/bin/dash)", "      └─ python3 test.py",
        '         └─ [refused] read /home/me/app/.env  (path "*.env", global; has keys)']


@pytest.mark.parametrize("options, cause", [
    (["--since", "soon"], "soon"), (["--until", "2027-02-31"], "2027-02-31"), (["--action", "no"], "refused"),
    (["--last", "0"], "--last"), (["sugest"], "sugest"), (["--summary", "--follow"], "one of"),
    (["--tree", "--json"], "--tree"), (["--run", "a", "--session", "b"], "one of"),
    (["--log", "absent"], "No such file"), (["--log", "."], "not a regular file"),
    (["--html", "/dev/full"], "No space"), (["--html", "../../" + LOG], "is the audit log"),
])
def test_bad_requests_name_the_cause(world, options, cause):
    log = world.write(LOG, V1)
    result = world.pw("audit", *options)
    assert result.returncode == 2 and cause in result.stderr and log.read_text() == V1


def test_the_default_is_this_projects_newest_runs_across_rotated_files(world):
    lines = [start(world, f"r{i}", f"job-{i}.", world.root / "outside" if i % 2 else None) for i in range(40)]
    world.write(LOG + ".2", "".join(lines[:25]))
    world.write(LOG + ".1", "".join(lines[25:]))
    world.write(LOG, line("r20", "exit", status=3))
    (world.project / "sub").mkdir()
    for cwd in (world.project, world.project / "sub"):
        shown = world.pw("audit", cwd=cwd)
        assert [text for text in shown.stdout.splitlines() if "job" in text] == [
            f"$ job-{i}." for i in range(20, 40, 2)]
        assert "exit 3" in shown.stdout and "--last" in shown.stderr
    assert len(records(world)) == 21 and len(records(world, "--all", "-n", "3")) == 3
    assert "job-0." in world.pw("audit", "--command", "job-0").stdout
    assert world.pw("audit", "--run", "absent").returncode == 1


def test_a_run_whose_start_was_rotated_away_still_shows(world):
    world.write(LOG, line("a", "exec", version=1, project=str(world.project), pid=2, argv=["server"]))
    assert "server" in world.pw("audit").stdout


def test_a_refusal_shows_after_any_number_of_programs(world):
    execs = [line("a", "exec", pid=i, ppid=i - i % 2, argv=[f"tool{i}"]) for i in range(2, 5000)]
    world.write(LOG, start(world, "a") + "".join(execs) + line("a", "file", pid=4999, value="/x", action="deny"))
    shown = world.pw("audit").stdout.splitlines()
    assert shown[-4:-1] == ["└─ tool4998", "   └─ tool4999", "      └─ [refused] file /x"]
    assert len(shown) < 220 and shown[-1] == "… and 4796 more: permwrap audit --run a"


def test_torn_and_foreign_lines_are_counted(world):
    bad = ["hello\n", "[]\n", "{}\n", "\0" * 5000 + "\n", "x" * 5_000_000 + "\n", "[" * 100_000 + "\n",
           line("a", "exec", argv=["lost"])[:-9] + line("a", "exec")]
    good = line("a", "exec", pid=2, argv=["kept", "y" * 400_000])
    world.write(LOG, start(world, "a") + good.join(bad) + '{"time":"20')
    for options in ([], ["--summary"], ["--json"], ["--html", "-"]):
        result = world.pw("audit", *options)
        assert result.returncode == 0 and "kept" in result.stdout and "skipped 8 " in result.stderr
    assert len(records(world, "-n", "1")) == 7


def test_fields_of_any_type_never_crash(world):
    chance = random.Random(1)
    odd = [None, -1, 1e300, 7, 11, 12, "", "/", "ask", HOSTILE, [], [1, None], {"a": 1}, True]
    lines = []
    for _ in range(3000):
        record = json.loads(chance.choice(V1.splitlines()))
        if chance.random() < 0.5:
            record.update(run=f"r{chance.randrange(50)}", session="s", role=chance.choice(["agent", "helper", "tool"]), agent="a")
        record.update({key: chance.choice(odd) for key in chance.sample(sorted(record), 2)})
        lines.append(json.dumps(record, separators=(",", ":")) + "\n")
    world.write(LOG, "".join(lines))
    for options in ([], ["--tree"], ["--session", "s"], ["--run", "0"], ["--summary"], ["--json"],
                    ["--html", "-"], ["suggest"], ["--path", "/"]):
        result = world.pw("audit", "--all", *options)
        assert result.returncode == 0 and result.stdout, options
        assert not set("\x1b\x9b") & set(result.stdout + result.stderr), options


def test_summary(world):
    world.write(LOG, V1)
    summary = records(world, "--all", "--summary")[0]
    assert (summary["runs"], summary["failed"], summary["lost"]) == (1, 1, 2)
    assert summary["commands"]["top"] == {"make": 1, "python3": 1, "rm": 1, "sh": 1}
    assert summary["external_directories"]["top"] == {"/srv/data": 1}
    assert summary["refusals"]["total"] == 3 and summary["prompts"]["top"] == {"read /srv/data/a.csv  (allow)": 1}
    assert "       1  git push\n" in world.pw("audit", "--all", "--summary").stdout


def test_summary_counts_all_processes_as_one(world):
    world.write(LOG, "".join(line("a", "file", value=f"/proc/{pid}/environ", access="read", action="deny") for pid in (7, 80)))
    assert records(world, "--all", "--summary")[0]["refusals"]["top"] == {"read /proc/PID/environ": 2}


def test_summary_finds_the_frequent_among_very_many(world):
    world.write(LOG, "".join(line("a", "exec", argv=[f"t{i}" if i % 9 else "often"]) for i in range(27000)))
    commands = records(world, "--all", "--summary")[0]["commands"]
    assert commands["top"]["often"] == 3000 and not commands["exact"]


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_on_a_terminal(world, no_color, coloured):
    world.write(LOG, V1)
    world.env["NO_COLOR"] = no_color
    ours, theirs = pty.openpty()
    world.start([world.permwrap, "audit", "--all"], stdout=theirs).wait(10)
    assert (b"\x1b[1;31m" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


def test_follow_across_half_lines_and_rotations(world):
    log = world.write(LOG, start(world, "old") + start(world, "new"))
    process = world.start(["timeout", "20", world.permwrap, "audit", "-f", "--json", "-n", "1"])
    assert json.loads(process.stdout.readline())["run"] == "new"
    second = line("old", "exec", value="2")
    with log.open("a") as file:
        file.write(start(world, "b", project="/other") + line("old", "exec", value="1") + second[:30])
        file.flush()
        assert json.loads(process.stdout.readline())["value"] == "1"
        file.write(second[30:])
    log.rename(f"{log}.2")
    world.write(LOG + ".1", line("b", "exit") + line("old", "exec", value="3"))
    world.write(LOG, start(world, "c", "4"))
    assert [json.loads(process.stdout.readline())["value"] for _ in range(3)] == ["2", "3", "4"]


def suggest(world, *lines):
    world.write(LOG, start(world, "a") + "".join(lines))
    result = world.pw("audit", "suggest")
    return {key: list(rules) for key, rules in json.loads(result.stdout)["append"].items()}, result.stderr


def test_suggest_prints_one_rule_for_each_unit(world):
    home, out = world.root / "home", world.root / "outside"
    store = [world.write(f"home/.local/share/tool/{i}/f", "") for i in range(30)]
    library = [world.write(f"home/library/{name}", "") for name in (".git/HEAD", "a/1", "b/2")]
    gone = [out / "gone", out / "gone/a", out / "gone/a/f"]
    mixed = [world.write(f"outside/mixed/{name}", "") for name in "ab"]
    rules, notes = suggest(world, *(ask(path, access="write") for path in store + gone), *map(ask, library), ask(home / "library/*.c"),
                           ask(world.write("home/note", "")), ask(mixed[0]), ask(mixed[1], answer="deny"), ask(home / ".gnupg/pubring.kbx"))
    assert rules == {"external_directory_read": [f"{home}/library/*", f"{home}/note", str(mixed[0])],
                     "external_directory_write": [f"{home}/.local/share/tool/*", f"{out}/gone", f"{out}/gone/*"]}
    assert "you refused" in notes and "permwrap policy allow need gpg-signing" in notes


def test_suggest_leaves_out_the_guarded_the_refused_and_the_inexact(world):
    keys = [world.write(f"home/.ssh/{name}", "") for name in "abc"]
    rules, notes = suggest(
        world, *map(ask, keys), ask(world.root / "home/.bashrc", access="write"), ask("/srv/g", origin="guard"),
        ask("/srv/no", answer="deny"), ask("/srv/no", answer="nobody"), ask("/srv/*"), ask("../x"),
        line("a", "command", value="eval $X", action="ask", surface="bash", pattern="<opaque>", origin="builtin"),
        ask("/srv/probe", answer="quiet"),
        ask("rm *.o", "bash", "exec"), ask("make all", "bash", "exec"), ask("a.test:443", "network", "connect"))
    assert rules == {"bash": ["make *"], "network": ["a.test:443"]}
    assert [notes.count(why) for why in ("guarded", "you refused", "exactly", "not known", "allow`")] == [5, 1, 2, 1, 1]


PROBE = """<script type=module>
const seen = () => [...document.querySelectorAll("code")].filter((e) => e.checkVisibility()).map((e) => e.textContent);
const tick = (value) => document.querySelector(`input[value=${value}]`).click();
const type = (text) => { search.value = text; search.dispatchEvent(new Event("input", {bubbles: true})); };
const results = [];
SCRIPT
document.body.textContent = "RESULT" + encodeURIComponent(JSON.stringify(results)) + "RESULT";
</script>"""


needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")


def browse(world, script):
    """Opens the audit's page, and returns what the script puts into `results`."""
    assert world.pw("audit", "--all", "--html", "page.html").returncode == 0
    page = world.project / "page.html"
    assert page.stat().st_mode & 0o777 == 0o600
    page.write_text(page.read_text() + PROBE.replace("SCRIPT", script))
    flags = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
             "--disable-component-update --disable-sync --dump-dom" + " --no-sandbox" * (os.geteuid() == 0))
    dom = subprocess.run(["chromium", *flags.split(), f"--user-data-dir={world.root}/browser", page.as_uri()],
                         env=world.env, capture_output=True, text=True, timeout=120).stdout
    return json.loads(unquote(dom.split("RESULT")[1]))


@needs_chromium
def test_the_page_filters_and_keeps_text_as_text(world):
    world.write(LOG, V1 + start(world, HOSTILE[-60:], HOSTILE) + line(HOSTILE[-60:], "exec", argv=[HOSTILE]))
    everything, title, images, refused, pushed, bars = browse(world, """
        results.push(seen(), document.title, document.images.length);
        tick("refused");
        results.push(seen());
        type("PUSH");
        results.push(seen(), document.querySelectorAll("#timeline a:not(.off)").length);""")
    assert (title, images, len(everything)) == ("permwrap audit", 0, 15)
    assert everything[-2] == "\\x1b[2J\\u009b2J\\u202e\\x0d\\n" + HOSTILE.split("\n")[1]
    assert "read /home/me/app/.env" in refused and "read /srv/data/a.csv" not in refused
    assert (pushed[1:], bars) == (["make test", "git push"], 1)
