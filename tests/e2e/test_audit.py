"""What real runs leave in the audit log, and the way from there to rules."""

import json
import os
import signal

import pytest

from world import GLOBAL, read_lines

STATE = "home/.local/state/permwrap"
POLICY = {"*": "allow", "path": {"*": "allow", "*.env": "deny"}, "external_directory": "ask",
          "bash": {"*": "allow", "git push *": "deny", "uname *": "ask"}}


@pytest.fixture(autouse=True)
def policy(world):
    world.write(GLOBAL, {"permission": POLICY})


def events(records, event):
    return [record for record in records if record["event"] == event]


def test_a_run_is_recorded_from_text_to_exit(world):
    outside = world.write("outside/file", "x")
    world.write("home/project/.env", "dummy")
    world.write("home/project/t.sh", 'sh -c "cd .; sort $OUT/file $OUT/file; :"; cat .env; git push; exit 3')
    assert world.pw(*world.asker("allow"), "-c", "cd . && bash ./t.sh").returncode == 3
    records = world.audit()
    assert (records[0]["event"], records[0]["value"]) == ("run", "cd . && bash ./t.sh")
    assert (records[-1]["event"], records[-1]["status"]) == ("exit", 3)
    execs = {record["argv"][0]: record for record in events(records, "exec")}
    assert execs["sort"]["ppid"] == execs["sh"]["pid"] and execs["git"]["action"] == "deny"
    assert [r["argv"][0] for r in events(records, "command") if r.get("pid") == execs["sh"]["pid"]] == [
        "cd", "sort", ":"]
    assert [(r["value"], r["answer"]) for r in events(records, "prompt")] == [(str(outside), "allow")]
    assert [r["value"] for r in events(records, "file")] == [str(outside), f"{world.project}/.env"]
    shown = world.pw("audit", "--action", "deny").stdout.splitlines()
    assert shown[-3].endswith("─ cat .env") and "[refused] read" in shown[-2] and "[refused] git push" in shown[-1]


def test_secrets_reach_neither_the_log_nor_the_views(world):
    world.env["DEPLOY_TOKEN"] = "dummy-from-env"
    text = ("PASSWORD=dummy111; /bin/true $PASSWORD $DEPLOY_TOKEN https://me:dummy222@host.test/ "
            "-H 'Authorization: Bearer dummy333'; sh -c 'API_KEY=dummy444 uname --token dummy555'")
    world.pw(*world.asker("session"), "-c", text)
    assert "/bin/true '***' '***' 'https://me:***@host.test/'" in world.pw("audit").stdout
    assert "dummy" not in str(world.audit())


def test_fifty_runs_across_rotations(world):
    config = world.write("small.json", {"sandbox": {"audit": {"maxBytes": 65536, "keepFiles": 50}}})
    runs = [world.start([world.permwrap, "--config", config, "-c", f"for i in {{1..20}}; do /bin/echo {n} $i; done"])
            for n in range(50)]
    assert [run.wait(60) for run in runs] == [0] * 50
    files = list((world.root / STATE).glob("audit.jsonl*"))
    records = [record for file in files for record in read_lines(file)]
    assert len(files) > 2 and len(events(records, "exit")) == 50
    assert sorted(r["argv"][1:] for r in events(records, "exec") if r["argv"][0] == "/bin/echo") == sorted(
        [str(n), str(i)] for n in range(50) for i in range(1, 21))
    assert json.loads(world.pw("audit", "--summary", "--json").stdout)["commands"]["top"]["echo"] == 1000


def test_a_killed_run_has_logged_every_program_that_started(world):
    run = world.start([world.permwrap, "-c", "for i in {1..2000}; do /bin/echo $i || exit; done; read"])
    started = [run.stdout.readline().strip() for _ in range(40)]
    supervisor = events(world.audit(), "exec")[0]["ppid"]
    os.kill(supervisor, signal.SIGKILL)
    os.killpg(run.pid, signal.SIGKILL)
    started += run.stdout.read().split()
    logged = [json.loads(line)["argv"][1] for line in world.pw("audit", "--json").stdout.splitlines()
              if '"argv":["/bin/echo"' in line and '"exec"' in line]
    assert logged[:len(started)] == started and "no exit recorded" in world.pw("audit").stdout


@pytest.mark.parametrize("log, cause", [("/dev/full", "No space left"), (".", "Is a directory")])
def test_an_unwritable_log_stops_the_command(world, log, cause):
    result = world.pw("--log", log, "-c", "touch ran")
    assert result.returncode == 125 and cause in result.stderr and not (world.project / "ran").exists()


def test_a_log_that_fills_up_during_the_run_is_reported(world):
    result = world.run(["prlimit", "--fsize=4000", world.permwrap, "-c", "for i in {1..50}; do /bin/echo $i; done"])
    assert result.stdout.split()[-1] == "50" and result.stderr.count("records of this run were lost") == 1


def test_suggested_rules_answer_what_was_asked_and_not_its_neighbours(world):
    for name in ("all/a", "all/b", "all/c", "some/a", "other/b", "logs/old"):
        world.write(f"outside/{name}", name + "\n")
    world.write("home/project/t.sh", "cat $OUT/all/* $OUT/some/a; echo w > $OUT/logs/new; uname -s")
    text = f"uname -m; cat {world.root}/outside/all/a; bash t.sh"
    learned = world.pw("--ask", "allow", "-c", text)
    rules = ["--config", world.write("rules.json", world.pw("audit", "suggest").stdout)]
    again = world.pw(*rules, "-c", text)
    assert (again.returncode, again.stdout, again.stderr) == (0, learned.stdout, "")
    for more in ("cat $OUT/other/b", "echo w > $OUT/all/a", "cat $OUT/logs/new"):
        world.write("home/project/t.sh", more)
        assert world.pw(*rules, "-c", "bash t.sh").returncode != 0, more
