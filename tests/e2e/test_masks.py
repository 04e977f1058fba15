"""Secrets are masked in what an agent passes to its model, and nowhere else."""

import fcntl
import itertools
import json
import os
import random
import re
import select
import shutil
import signal
import socket
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from asking import Served, eventually, has_ended, shell_of
from test_agents import hook

MASK = "[permwrap:masked]"
VALUE = "Zq8vT3mK1xW7pL2nR9sB"
OTHER = "correct-horse-battery"


def for_model(world, text, *options, **rest):
    """Runs shell text as an agent's command."""
    return world.run(["env", "PERMWRAP_MASK=1", shell_of(world), *options, "-c", text], **rest)


def shown(world, text):
    world.write("home/project/text", text)
    return for_model(world, "cat text").stdout


def test_a_command_has_the_value_and_its_reader_a_mask(world):
    world.env["PAYMENTS_SECRET_KEY"] = OTHER
    text = "echo a $PAYMENTS_SECRET_KEY b; printf $PAYMENTS_SECRET_KEY | tee copy >&2; exit 3"
    result = for_model(world, text)
    assert (result.returncode, result.stdout, result.stderr) == (3, f"a {MASK} b\n", MASK)
    assert (world.project / "copy").read_text() == OTHER
    world.env.update(PERMWRAP_MASK="1")
    assert world.pw("-c", text).stdout == f"a {OTHER} b\n"
    del world.env["PERMWRAP_MASK"]
    assert world.run([shell_of(world), "-c", text]).stdout == f"a {OTHER} b\n"


@pytest.mark.parametrize("name, content, secret", [
    (".env", f"PORT=3000\nNODE_ENV=production\nDB_PASSWORD={OTHER}\n", OTHER),
    ("apps/web/.env.local", f"export STRIPE='{VALUE}' # live\r\n", VALUE),
    (".env~", f"# OLD_TOKEN=\"{OTHER}\"\n", OTHER),
    ("prod.env", "DATABASE_URL=postgres://app:hunter22@db/app\n", "hunter22"),
    (".dev.vars", f"HOOK=https://hooks.invalid/services/T0/{VALUE}\n", VALUE),
    ("secrets/db", f"{OTHER}\n", OTHER),
    ("secrets/a.json", json.dumps({"user": "app", "auth": {"clientSecret": OTHER}}), OTHER),
    ("secrets/a.yml", f"db:\n  password: {OTHER}\n", OTHER),
])
def test_values_in_protected_files_are_masked_wherever_they_turn_up(world, name, content, secret):
    world.write("home/.config/permwrap/config.json", {"permission": {"path": {"secrets/*": "deny"}}})
    assert shown(world, f"<{secret}>") == f"<{secret}>"
    world.write(f"home/project/{name}", content)
    assert shown(world, f"<{secret}> 3000 production app") == f"<{MASK}> 3000 production app"


def test_an_approved_file_shows_its_settings_but_not_its_secrets(world):
    plain = "PORT=3000\nAPI=https://api.invalid/v2\nMODEL=large-3-5-20250101\nPOSTGRES_PASSWORD=postgres\nTOKEN_EXPIRY=15minutes\n"
    world.write("home/project/.env", f'{plain}DB_PASS="summer"\nAPI_KEY={VALUE}\n')
    assert world.pw("policy", "allow", "path_read", str(world.project / ".env")).returncode == 0
    assert for_model(world, "cat .env; echo summer").stdout == f'{plain}DB_PASS="{MASK}"\nAPI_KEY={MASK}\nsummer\n'


DEEP = "a/b/c/d/.env"


@pytest.fixture
def large(world):
    """A project with a protected file beyond what is listed."""
    for number in range(450):
        world.write(f"home/project/a/{number}", "")
    world.write(f"home/project/{DEEP}", f"X={VALUE}\n")
    world.write("home/project/t.sh", f"cat {DEEP}")


def test_a_large_project_is_not_searched(world, large):
    world.write("home/project/a/package/.env.local", f"PASSWORD={OTHER}\n")
    assert shown(world, f"{OTHER} {VALUE}") == f"{MASK} {VALUE}"


@pytest.mark.parametrize("way", ["once", "earlier", "yolo", "preload", "outside"])
def test_a_protected_file_is_masked_from_its_first_read_on(world, large, way):
    options = ["--engine", "preload"] * (way == "preload") + list(world.asker("always" if way == "earlier" else "allow"))
    if way == "earlier":
        assert VALUE in world.pw(*options, "-c", "sh t.sh").stdout
        shutil.rmtree(next(world.root.rglob("permwrap/masked")))
    if way == "yolo":
        world.write("home/.config/permwrap/config.json", {"yoloMode": True})
    text = f"permwrap outside -- cat {DEEP}" if way == "outside" else "sh t.sh"
    assert for_model(world, text, *(() if way in ("earlier", "yolo") else options)).stdout == f"X={MASK}\n"
    assert shown(world, VALUE) == MASK
    (world.project / DEEP).unlink()
    assert shown(world, VALUE) == VALUE and not list(world.root.rglob("permwrap/masked/*/*"))


def test_a_protected_file_that_is_new_or_elsewhere_is_masked(world):
    world.write("outside/.env", f"PASSWORD={OTHER}\n")
    world.write("home/project/t.sh", f"sleep 0.1; echo X={VALUE} > .env; cat .env; cut -d= -f2 $OUT/.env")
    assert for_model(world, "sh t.sh", *world.asker("allow")).stdout == f"X={MASK}\n{MASK}\n"


@pytest.mark.parametrize("tool, arguments", [("Read", {"file_path": DEEP}), ("Grep", {"pattern": "X", "path": "a/b"})])
def test_a_protected_file_that_a_tool_reads_is_masked(world, large, tool, arguments):
    world.write("home/.config/permwrap/config.json", {"yoloMode": True})
    assert result_hook(world, "claude", "PostToolUse", VALUE) == {}
    hook(world, "claude", tool, arguments)
    assert MASK in json.dumps(result_hook(world, "claude", "PostToolUse", VALUE))


@pytest.mark.parametrize("command", ["git log -p", "git log -p --color --oneline", "git diff --no-prefix HEAD~2 HEAD~1",
                                     "git log -p --graph --color", "git log -p --word-diff", "git log -p | cat -n"])
def test_history_is_masked_when_the_file_is_gone(world, command):
    script = (f"git init -q; c() {{ git add -Af; git -c user.name=a -c user.email=a@b commit -qm step; }}; mkdir s; "
              f"printf 'PORT=3000\\nDB_PASSWORD={OTHER}\\nX={VALUE}\\n' > s/.env; echo 'X=Ab3dE6gH9jK2mN5pQ8sT' > z; c; "
              "sed -i s/3000/3001/ s/.env; echo >> z; c; rm s/.env; c")
    assert world.run(["sh", "-c", script]).returncode == 0
    out = for_model(world, command).stdout
    assert OTHER not in out and VALUE not in out and out.count(MASK) >= 2 and "PORT=3000" in out and "Ab3dE6gH9jK2mN5pQ8sT" in out


def test_a_diff_of_a_file_whose_name_git_quotes(world):
    assert shown(world, f'diff --git "a/\\303\\251/.env" "b/\\303\\251/.env"\n@@ -0,0 +1 @@\n+PASSWORD={OTHER}\n').endswith(f"={MASK}\n")


@pytest.mark.parametrize("value", ['ab$seen"c\\d9', "it's-a-seen-9", "p\u00e4-seen-wort9"])
def test_a_value_is_masked_as_shells_and_languages_escape_it(world, value):
    world.env["DB_PASS"] = value
    out = for_model(world, "set; export -p; python3 -c 'import json, os; print(json.dumps(dict(os.environ)), os.environ)'").stdout
    assert out.count(MASK) >= 4 and not re.search("[$-]seen", out)


def test_an_authorization_header_is_masked(world):
    kept = "Authorization: Bearer $TOKEN\nAuthorization: Bearer ghp_permwrapZq8vT3mK1xW7pL2n\nauthorization: "
    assert shown(world, f"extraheader = AUTHORIZATION: basic {VALUE}==\n{kept}") == f"extraheader = AUTHORIZATION: basic {MASK}\n{kept}"


def test_output_arrives_whole_and_in_order_however_it_is_cut(world):
    world.env["A_TOKEN"] = OTHER
    choose = random.Random(18)
    pieces = [OTHER.encode(), b" ", b"\n", b"\0", b"\xff\xfe", b"correct-", b"x" * 3000, b"\r"]
    data = b"".join(choose.choices(pieces, k=3000))
    world.write("home/project/data", data)
    world.write("home/project/w.py", "import os, random\nrandom.seed(1)\nf = open('data', 'rb')\n"
                "while part := f.read(random.choice([1, 7, 4096])):\n    os.write(random.choice([1, 2]), part)\n")
    for_model_into_file = f"PERMWRAP_MASK=1 {shell_of(world)} -c 'python3 w.py' > $OUT/out 2>&1; cp $OUT/out $OUT/at-exit"
    assert world.run(["sh", "-c", for_model_into_file]).returncode == 0
    assert (world.root / "outside/at-exit").read_bytes() == data.replace(OTHER.encode(), MASK.encode())


def read_until(fd, wanted):
    seen = b""
    while wanted.encode() not in seen:
        assert select.select([fd], [], [], 20)[0], seen
        seen += (part := os.read(fd, 4096))
        assert part, seen
    return seen.decode()


def test_a_running_command_shows_all_but_an_unfinished_word(world):
    world.env.update(A_TOKEN=OTHER, PERMWRAP_MASK="1")
    process = world.start([shell_of(world), "-c", "printf 'early correct-'; read; printf 'horse-battery late'; read"])
    assert read_until(process.stdout.fileno(), "early ") == "early "
    print(file=process.stdin, flush=True)
    assert read_until(process.stdout.fileno(), MASK) == f"{MASK} "
    os.killpg(process.pid, signal.SIGKILL)
    assert process.stdout.read() == "late"


def test_background_jobs_are_masked_and_hold_nothing_up(world):
    world.env.update(A_TOKEN=OTHER, PERMWRAP_MASK="1")
    process = world.start([shell_of(world), "-c", "(until [ -e go ]; do sleep 0.02; done; echo $A_TOKEN) & printf now"])
    assert process.wait(20) == 0 and read_until(process.stdout.fileno(), "now") == "now"
    world.write("home/project/go", "")
    assert process.stdout.read() == f"{MASK}\n"


def test_a_command_ends_when_nobody_reads_and_leaves_no_process(world):
    world.env["PERMWRAP_MASK"] = "1"
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    with ours, theirs:
        process = world.start([shell_of(world), "-c", "yes"], stdout=theirs)
        for _ in range(100):
            assert set(ours.recv(65536)) <= set(b"y\n")
        children = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True).stdout.split()
    assert process.wait(20) in (-signal.SIGPIPE, 128 + signal.SIGPIPE) and len(children) == 2
    assert eventually(lambda: all(map(has_ended, children)))


def test_a_terminal_stays_a_terminal(world):
    world.env.update(A_TOKEN=OTHER, PERMWRAP_MASK="1")
    master, slave = os.openpty()
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 31, 91, 0, 0))
    world.write("home/project/t.sh", 'test -t 1 && stty size; echo $A_TOKEN > /dev/tty; read -sp Password: word < /dev/tty\n'
                'echo "${#word}"\n'
                "trap 'stty size' WINCH; trap 'echo stopped; exit 5' INT; echo ready; while :; do sleep 0.02; done")
    process = world.start([shell_of(world), "-c", "exec bash t.sh"], stdin=slave, stdout=slave, stderr=slave,
                          preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    assert read_until(master, "Password:") == f"31 91\r\n{MASK}\r\nPassword:"
    os.write(master, b"four\r")
    assert read_until(master, "ready\r\n") == "4\r\nready\r\n"
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 32, 92, 0, 0))
    read_until(master, "32 92")
    os.write(master, b"\x03")
    read_until(master, "stopped")
    assert process.wait(20) == 5 and termios.tcgetattr(slave)[3] & termios.ECHO
    os.close(master)
    os.close(slave)


@pytest.mark.parametrize("lines", [0, 2000])
def test_a_mask_is_not_typed_into_a_running_command(world, lines):
    world.env.update(PERMWRAP_MASK="1")
    master, slave = os.openpty()
    process = world.start([shell_of(world), "-c", "stty -echo; echo ready; cat > typed"], stdin=slave, stdout=slave, stderr=slave,
                          preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    read_until(master, "ready")
    plain = "PORT=3000\n" * lines
    os.write(master, f"{plain}KEY={MASK}\n{plain}".encode())
    read_until(master, "must not take its place in a file")
    os.write(master, f"{plain}KEY=new\n\x04".encode())
    assert process.wait(20) == 0 and (world.project / "typed").read_text() == f"{plain}KEY=new\n"
    os.close(master)
    os.close(slave)


def test_the_relay_has_no_rights_once_it_reads_output(world):
    process = world.start(["env", "PERMWRAP_MASK=1", shell_of(world), "-c", "echo ready; read"])
    assert process.stdout.readline() == "ready\n"
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    relay = Path(f"/proc/{children[0]}/status").read_text()
    process.communicate("\n", timeout=20)
    filters = [int(re.findall(r"Seccomp_filters:\t(\d+)", status)[0]) for status in (Path("/proc/self/status").read_text(), relay)]
    assert filters[1] == filters[0] + 1 and "CapEff:\t0000000000000000" in relay and "Name:\tpermwrap-bash" in relay


def test_a_value_is_found_at_every_distance_from_either_end(world):
    world.env["A_TOKEN"] = "k7q2x9"
    for before, after in itertools.product(range(3), repeat=2):
        answer = result_hook(world, "claude", "PostToolUse", f"{'.' * before}k7q2x9{'.' * after}")
        assert json.dumps(f"{'.' * before}{MASK}{'.' * after}") in json.dumps(answer)


def test_a_command_outside_the_sandbox_is_masked_too(world):
    world.env["A_TOKEN"] = OTHER
    assert for_model(world, "permwrap outside -- printenv A_TOKEN", *world.asker("allow")).stdout == f"{MASK}\n"


def result_hook(world, agent, event, response):
    result = world.pw("hook", agent, stdin=json.dumps({"hook_event_name": event, "tool_name": "x", "tool_response": response}))
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_each_hook_replaces_a_result_only_if_it_has_a_secret(world):
    world.env["A_TOKEN"] = OTHER
    picture = {"base64": "A" * 2000 + f"/AKIA{VALUE}x"}
    answer = result_hook(world, "claude", "PostToolUse", {"file": {"content": f"é {OTHER}", "lines": 1}, **picture})
    assert answer["hookSpecificOutput"]["updatedToolOutput"] == {"file": {"content": f"é {MASK}", "lines": 1}, **picture}
    for agent, event, response in [("codex", "PostToolUse", {"content": [{"text": OTHER}]}), ("gemini", "AfterTool", {"llmContent": OTHER}),
                                   ("gemini", "AfterTool", {"llmContent": "failed", "error": {"message": OTHER}})]:
        answer = result_hook(world, agent, event, response)
        assert answer["decision"] == "block" and OTHER not in answer["reason"] and answer["reason"].count(MASK) == 2
        assert result_hook(world, agent, event, "plain") == result_hook(world, agent, event, None) == {}
    served = Served(world)
    assert served.request("tool_result", result=[OTHER])["result"] == [MASK]
    assert "result" not in served.request("tool_result", result=["plain"]) and not served.request("tool_result")["allow"]


@pytest.mark.parametrize("tool, arguments, decision", [
    ("Write", {"file_path": "a", "content": f"KEY={MASK}"}, "deny"),
    ("MultiEdit", {"file_path": "a", "edits": [{"old_string": "a", "new_string": MASK}]}, "deny"),
    ("NotebookEdit", {"notebook_path": "a", "new_source": MASK}, "deny"),
    ("Bash", {"command": f"git remote set-url origin https://me:{MASK}@example.invalid"}, "deny"),
    ("mcp__fs__write_file", {"path": "a", "content": MASK}, "deny"),
    ("TodoWrite", {"todos": [{"content": f"explain {MASK}"}]}, None),
    ("Grep", {"pattern": MASK}, None),
])
def test_a_mask_is_never_written_back(world, tool, arguments, decision):
    answer = hook(world, "claude", tool, arguments)
    assert answer[0] == decision and (not decision or "hides a secret" in answer[1])


@pytest.mark.parametrize("token", [f"ghp_{VALUE}{VALUE}", "0123456789abcdef" * 2 + "01234567"])
def test_a_stand_in_is_shown_and_its_token_is_not(world, token):
    world.env["GITHUB_TOKEN"] = token
    plain = world.pw("-c", "env | grep GITHUB_TOKEN").stdout
    assert token not in plain and for_model(world, "env | grep GITHUB_TOKEN").stdout == plain
    assert shown(world, token) == MASK


def test_policy_show_names_the_variables_that_are_masked(world):
    world.env.update(DB_PASSWORD=OTHER, TOKEN_EXPIRY="15minutes", SSH_KEY="/home/me/key", OPENAI_API_KEY=OTHER)
    listed = json.loads(world.pw("policy", "show", "--json").stdout)["secrets"]
    assert {row["name"]: row["treatment"] for row in listed} == {"DB_PASSWORD": "masked", "OPENAI_API_KEY": "removed"}
