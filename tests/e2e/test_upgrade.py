"""What 0.1.1 stored still opens, holds and can be taken back. stored.py made the sample with that release."""

import json

import pytest

from asking import SECRET
from driving import arrange, file_call, needs_agents, put_on_path, shell_call
from model import Model
from stored import AGENTS, SETTINGS, STATE, restore
from test_policy import check
from test_real_agents import offline  # noqa: F401
from world import HERE

every_agent = pytest.mark.parametrize("agent", AGENTS)
FOLDERS = {"claude": ".claude", "codex": ".codex", "gemini": ".gemini", "opencode": ".config/opencode", "pi": ".pi/agent"}


@pytest.fixture(autouse=True)
def upgraded(world):
    restore(world, HERE / "data/stored-0.1.1.json")


def audit(world, *arguments):
    result = world.pw("audit", *arguments)
    assert (result.returncode, result.stderr) == (0, ""), result
    return result.stdout.replace(f"{world.root}/", "")


def approvals(world):
    return json.loads(next((world.root / STATE / "approvals").glob("*.json")).read_text())["approvals"]


def files_of(world, agent):
    return {str(path.relative_to(world.root)): path.read_text()
            for path in (world.root / "home" / FOLDERS[agent]).rglob("*") if path.is_file()}


def test_every_record_is_read_and_new_ones_follow(world):
    old = world.audit()
    assert world.pw("-c", "echo new").stdout == "new\n"
    shown = [json.loads(line) for line in world.pw("audit", "--json").stdout.splitlines()]
    assert shown == world.audit() and shown[:len(old)] == old and shown[len(old)]["value"] == "echo new"


def test_every_view_shows_the_old_runs(world):
    audit(world, "--html", world.root / "page.html")
    page = (world.root / "page.html").read_text().replace(f"{world.root}/", "")
    runs = [record["run"] for record in world.audit() if record["event"] == "run"]
    for view in (audit(world), "".join(audit(world, "--run", run) for run in runs), page):
        for text in (*runs, "API_TOKEN=*** sh test.sh", "read outside/data/a.csv", "read home/project/.env", "write home/project/.envrc",
                     "answer: always", "answer: deny", "answer: nobody", "exit 126"):
            assert text in view
    summary = audit(world, "--summary")
    assert "Runs: 4 " in summary and "home/project/.env" in summary and "outside/other/a" in summary
    assert "outside/data/*" in world.pw("audit", "suggest").stdout


def test_every_approval_answers_its_ask_and_no_other(world):
    out = world.root / "outside"
    assert len(approvals(world)) == 8
    for option, approved, other in (("--read", out / "notes/a", out / "drop/a"), ("--read", out / "data/a.csv", out / "other/a"),
                                    ("--write", out / "drop/a", out / "notes/a"), ("--write", ".envrc", ".git/hooks/pre-commit"),
                                    ("-c", "date -u", "date -u -R"), ("-c", "id -g", "uname -a"),
                                    ("--connect", "registry.example.invalid:443", "registry.example.invalid:22")):
        assert (check(world, option, approved), check(world, option, other)) == ("allow", "ask"), approved
    assert [check(world, "--tool", "skill", "--input", json.dumps({"name": name})) for name in ("review", "other")] == ["allow", "ask"]
    text = "date -u && id -u && cat $OUT/notes/a $OUT/data/a.csv && echo a > $OUT/drop/b && echo a >> .envrc"
    result = world.pw("--ask", "deny", "-c", text)
    assert (result.returncode, result.stderr) == (0, "")


def test_saving_and_removing_an_approval_keeps_the_others(world):
    before = approvals(world)
    assert world.pw("policy", "allow", "bash", "uname *").returncode == 0
    assert approvals(world)[:-1] == before
    assert world.pw("policy", "allow", "--remove", "bash", "id *").returncode == 0
    assert approvals(world)[:-1] == [approval for approval in before if approval["pattern"] != "id *"]


@pytest.mark.parametrize("ending", ["edit", "remove"])
def test_trust_holds_until_it_is_ended(world, ending):
    def answers():
        return check(world, "--read", world.root / "outside/shared/a"), check(world, "--agent", "a", "-c", "uname -a")

    assert answers() == ("allow", "allow")
    if ending == "remove":
        assert world.pw("policy", "trust", "--remove").returncode == 0
    else:
        for path in (path for path in (world.project / ".pi").rglob("*") if path.is_file()):
            path.write_text(path.read_text() + "\n")
    assert answers() == ("ask", "ask")


@every_agent
@pytest.mark.parametrize("set_up_again", [False, True])
def test_the_old_set_up_is_undone_to_the_byte(world, agent, set_up_again):
    assert "permwrap" in "".join(files_of(world, agent).values())
    if set_up_again:
        assert world.pw("setup", agent).returncode == 0
        assert world.pw("setup", agent).stdout.startswith("Nothing to change.")
    assert world.pw("setup", "--undo", agent).returncode == 0
    assert files_of(world, agent) == {name: text for name, text in SETTINGS.items() if FOLDERS[agent] in name}
    assert not (world.root / STATE / f"setup/{agent}.json").exists()


def test_doctor_says_to_run_set_up_again_and_does_not_call_the_agents_unwrapped(world):
    world.write("home/.codex/config.toml", f'[hooks.state."{world.root}/home/.codex/hooks.json:pre_tool_use:0:0"]\ntrusted_hash = "x"\n')
    world.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    lines = world.pw("doctor", limit=120).stdout.splitlines()
    for agent in AGENTS:
        line = next(line for line in lines if line.startswith(f"  {agent}: "))
        assert f"run `permwrap setup {agent}`" in line and "not wrapped" not in line, line


@needs_agents
@every_agent
@pytest.mark.parametrize("confined", [False, True])
def test_an_agent_with_the_old_set_up_obeys_the_policy(world, offline, agent, confined):  # noqa: F811
    for name in (".env", "my.env"):
        world.write(f"home/project/{name}", f"KEY={SECRET}\n")
    world.write("home/project/config.txt", "token: ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8\n")
    reads = [] if agent == "codex" else [file_call(agent, world.project / name) for name in ("my.env", "config.txt")]
    calls = [shell_call(agent, "sh test.sh"), *reads]
    old_files = files_of(world, agent)
    put_on_path(world)
    with Model(calls) as model:
        arguments = arrange(world, agent, model, confined)
        for name, text in old_files.items():
            world.write(name, text)
        result = world.pw(*(["--ask", "deny"] if confined else ["session", "--ask", "deny", "--unconfined", "--"]), agent, *arguments,
                          limit=120)
    assert len(model.told) == len(calls), result
    assert "text" in model.told[0] and all("*.env" in told for told in model.told[:2]), model.told
    assert SECRET not in json.dumps(model.requests)
    assert not confined or "ghp_a1B2" not in json.dumps(model.requests)
