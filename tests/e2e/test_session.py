"""The session, behind `session`, `watch` and `serve`."""

import json
import os
import signal

from asking import SECRET, Served, eventually, furnish, shell_of


def start_read(world, name="file"):
    return world.start([shell_of(world), "-c", f"bash r.sh {name}"])


def output(process):
    return "".join(process.communicate(timeout=30))


def start_watch(world, answer):
    watch = world.start([world.permwrap, "watch", *world.asker(answer)])
    assert "Waiting" in watch.stdout.readline()
    return watch


def test_session_keeps_project_options_and_status(world):
    furnish(world)
    world.write("home/project/strict.json", {"permission": {"bash": {"date*": "deny"}}})
    agent = 'cd "$OUT"; "$SHELL" -c "cat file"; "$SHELL" -c date; exit 7'
    result = world.pw("session", "--config", "strict.json", "--log", "../log", "--", "sh", "-c", agent)
    assert result.returncode == 7 and result.stdout == "" and "date*" in result.stderr
    assert "date" in (world.root / "home/log").read_text() and not list(world.root.glob("run/permwrap/*.sock"))
    assert world.pw("session", "--", "no-such-agent").returncode == 127


def test_a_command_cannot_change_the_sessions_asker(world):
    furnish(world)
    asker = world.write("home/project/ask", "#!/bin/sh\necho deny\n", 0o755)
    result = world.pw("session", "--asker", "./ask", "--", shell_of(world), "-c", "x=ask; echo echo allow > $x")
    assert "guard" in result.stderr and "deny" in asker.read_text()


def test_a_command_cannot_change_the_asker_of_a_watch(world):
    furnish(world)
    asker = world.write("home/project/ask", "#!/bin/sh\necho deny\n", 0o755)
    watch = world.start([world.permwrap, "watch", "--asker", "./ask"])
    assert "Waiting" in watch.stdout.readline()
    change = "x=ask; echo echo allow > $x"
    assert "guard" in world.pw("-c", change).stderr and "deny" in asker.read_text()
    watch.terminate()
    assert watch.wait(10) == 0 and world.pw("-c", change).returncode == 0


def test_file_tools_use_the_projects_tmpdir_without_a_prompt(world):
    furnish(world)
    folder = world.pw("-c", "echo $TMPDIR").stdout.strip()
    served = Served(world)
    for path, allowed in ((f"{folder}/notes", True), (f"{folder}/.env", False), (f"{folder}/../other", False)):
        assert served.request("tool_call", tool="write", input={"path": path})["allow"] == allowed


def test_approving_home_for_the_session_does_not_open_it_to_later_commands(world):
    furnish(world)
    world.write("home/diary", SECRET)
    served = Served(world, ui=True)
    world.env.update(served.env)
    run = world.start([shell_of(world), "-c", "ls ~"])
    served.answer("session")
    assert "diary" in output(run)
    run = world.start([shell_of(world), "-c", "ls ~; bash r.sh ../home/diary"])
    assert "diary" in served.answer("deny")["value"] and SECRET not in output(run)
    reply = served.request("tool_call", tool="grep", input={"path": "~", "glob": "diary"})
    assert "the search would read it" in reply["reason"]


def test_session_passes_on_termination(world):
    session = world.start([world.permwrap, "session", "--", "sh", "-c", "echo up; exec sleep 60"])
    session.stdout.readline()
    session.terminate()
    assert session.wait(10) == 128 + signal.SIGTERM


def test_fifty_runs_at_once_each_get_their_own_answer(world):
    furnish(world)
    for number in range(50):
        world.write(f"outside/n{number}", f"content {number}\n")
    served = Served(world, ui=True)
    world.env.update(served.env)
    runs = [start_read(world, f"n{number}") for number in range(50)]
    for _ in runs:
        prompt = served.read()
        number = int(prompt["value"].rpartition("/n")[2])
        served.send("answer", id=prompt["id"], answer=f"deny no to {number}." if number % 2 else "allow")
    for number, run in enumerate(runs):
        said = output(run)
        assert (f"no to {number}." in said and "content" not in said) if number % 2 else said == f"content {number}\n"


def test_one_session_answer_covers_everyone_who_waits(world):
    furnish(world)
    agent = 'for i in $(seq 20); do "$SHELL" -c "bash r.sh file dir/file # $i" & done; wait'
    result = world.pw("session", *world.asker("session", delay=0.3), "--", "sh", "-c", agent)
    assert result.stdout.count(SECRET) == 40 and len(world.prompts()) == 1


def test_killing_the_session_refuses_everyone(world):
    furnish(world)
    served = Served(world, ui=True)
    world.env.update(served.env)
    runs = [start_read(world) for _ in range(5)]
    served.read()
    served.process.kill()
    said = [output(run) for run in runs + [start_read(world)]]
    assert SECRET not in str(said) and all("permwrap: denied" in text for text in said)


def test_a_prompt_is_withdrawn_when_its_run_dies_or_time_is_up(world):
    furnish(world, {"promptTimeoutMs": 2000})
    served = Served(world, ui=True)
    world.env.update(served.env)
    run = start_read(world)
    first = served.read()
    os.killpg(run.pid, signal.SIGKILL)
    assert served.read() == {"type": "withdraw", "id": first["id"]}
    run = start_read(world)
    second = served.read()
    served.send("answer", id=first["id"], answer="allow")
    assert served.read() == {"type": "withdraw", "id": second["id"]} and "in time" in output(run)


def test_a_wrapped_program_cannot_reach_the_session(world):
    furnish(world, external_directory="allow")
    socket = Served(world, ui=True).env["PERMWRAP_SESSION"]
    world.env["PERMWRAP_SESSION"] = socket
    script = "import os, socket; print(os.environ.get('PERMWRAP_SESSION'), socket.socket(1).connect_ex(open('s').read()))"
    world.write("home/project/s", socket)
    assert world.run([shell_of(world), "-c", f'python3 -c "{script}"']).stdout == "None 13\n"


def test_a_long_runtime_folder_works(world):
    furnish(world)
    world.env["XDG_RUNTIME_DIR"] = str(world.root / ("long" * 40))
    assert SECRET in world.pw("session", *world.asker("allow"), "--", "sh", "-c", '"$SHELL" -c "bash r.sh file"').stdout


def test_watch_picks_up_runs_and_keeps_sessions_apart(world):
    furnish(world)
    assert "nobody to ask" in output(start_read(world))
    watch = start_watch(world, "session")
    assert "another" in world.pw("watch", "--asker", "true").stderr
    for expected in (1, 2):
        agent = '"$SHELL" -c "bash r.sh file"; "$SHELL" -c "bash r.sh dir/file"'
        assert world.pw("session", "--", "sh", "-c", agent).stdout.count(SECRET) == 2 and len(world.prompts()) == expected
    assert SECRET in output(start_read(world)) and SECRET in output(start_read(world)) and len(world.prompts()) == 3
    watch.terminate()
    assert watch.wait(10) == 0 and "nobody to ask" in output(start_read(world))
    assert "needs a terminal" in world.pw("watch").stderr


def test_serve_shares_approvals_between_tools_and_runs_until_shutdown(world):
    furnish(world)
    served = Served(world, ui=True)
    world.env.update(served.env)
    call = {"tool": "read", "input": {"path": f"{world.root}/outside/file"}}
    served.send("tool_call", id="a", **call)
    labels = [choice["label"] for choice in served.answer("session")["choices"]]
    assert labels == ["Allow once", "Allow for this session", "Always allow", "Always, in every project", "Deny", "Deny with a reason"]
    assert served.read() == {"type": "reply", "id": "a", "version": 1, "allow": True}
    assert SECRET in output(start_read(world, "dir/file"))
    furnish(world, external_directory="deny")
    assert not served.request("tool_call", **call)["allow"], "an approval lifted a deny, or the edit was missed"
    furnish(world)
    served.request("session_shutdown")
    assert "nobody to ask" in served.request("tool_call", **call)["reason"]


def test_serve_goes_on_while_a_prompt_is_open_and_takes_a_cancel(world):
    furnish(world)
    served = Served(world, ui=True)
    served.send("tool_call", id=1, tool="ls", input={"path": "/srv"})
    assert served.read()["type"] == "prompt"
    assert served.request("tool_call", tool="read", input={"path": "a.txt"})["allow"]
    served.send("cancel", id=1)
    last = {line["type"]: line for line in (served.read(), served.read())}
    assert last.keys() == {"withdraw", "reply"} and not last["reply"]["allow"]


def test_a_subagent_asks_in_its_parent(world):
    furnish(world)
    parent = Served(world, ui=True)
    world.env.update(parent.env)
    world.env.update(Served(world, ui=True, subagent=True).env)
    run = start_read(world)
    parent.answer("allow")
    assert SECRET in output(run)


def test_serve_refuses_what_it_cannot_read(world):
    furnish(world)
    lines = ["nonsense", "[]", '{"type": "dance", "id": 1}', '{"type": "tool_call", "tool": "read"}',
             r'{"type": "tool_call", "tool": "read", "input": {"path": "a\u0000\ud800/../.env"}}']
    result = world.pw("serve", stdin="\r\n\n".join(lines))
    replies = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0 and [reply["allow"] for reply in replies] == [False] * 5 and "*.env" in replies[4]["reason"]
    eventually(lambda: not list(world.root.glob("run/permwrap/*.sock")))
