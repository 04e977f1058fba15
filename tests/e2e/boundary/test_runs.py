"""A run as its caller sees it: status, streams, signals, explanations, and failures that close."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from asking import eventually
from kinds import SECRET, add_tool, furnish, py, require, wrapper
from screen import Screen
from world import GLOBAL, SANITIZED


@pytest.fixture(params=["default", "no-shortcuts", "linux-5.15", "preload"])
def prefix(request, world):
    furnish(world)
    return wrapper(world, request.param)


def script(world, text):
    world.write("home/project/t.sh", text)
    return ["--", "bash", "t.sh"]


def explanations(result):
    return [line for line in result.stderr.splitlines() if line.startswith("permwrap: ")]


def test_no_config_allows_the_project_and_nothing_else(world):
    furnish(world)
    (world.root / GLOBAL).unlink()
    world.write("home/project/.env.example", "example\n")
    assert world.pw(*script(world, "echo a > f; cat f .env.example .env $OUT/file ~/.ssh/id_test")).stdout == "a\nexample\n"


def test_status_and_streams(world, prefix):
    result = world.run([*prefix, "-c", "cat; echo e >&2; exit 42"], stdin="in")
    assert (result.returncode, result.stdout, result.stderr) == (42, "in", "e\n")
    assert world.run([*prefix, "-c", "kill -TERM $$"]).returncode == -signal.SIGTERM
    assert world.run([*prefix, "--", "no-such-program"]).returncode == 127
    assert world.run([*prefix, "--", "./a.txt"]).returncode == 126
    assert world.run([*prefix, "-c", "echo $0 $1", "zero", "one"]).stdout == "zero one\n"
    assert world.run([*prefix, "--", "printf", "[%s]", "", "a b", "$x", "--help"]).stdout == "[][a b][$x][--help]"


def test_files_that_the_caller_opened_stay_usable(world, prefix):
    command = shlex.join(map(str, [*prefix, *script(world, "cat - /dev/fd/3; echo more >> /dev/stdout")]))
    assert world.run(["bash", "-c", f"{command} < $OUT/file 3< $OUT/dir/file > $OUT/log"]).stderr == ""
    assert (world.root / "outside/log").read_text() == f"{SECRET}\n{SECRET}\nmore\n"


def test_a_file_given_for_reading_cannot_be_written(world, prefix):
    command = shlex.join(map(str, [*prefix, *script(world, "echo x > /dev/stdin; chmod 777 /dev/stdin; cat")]))
    assert world.run(["bash", "-c", f"{command} < $OUT/file"]).stdout == f"{SECRET}\n"
    assert not os.access(world.root / "outside/file", os.X_OK)


def test_closed_streams_stay_closed(world, prefix):
    command = shlex.join(map(str, [*prefix, "-c", "test -e /dev/fd/0 -o -e /dev/fd/2 || echo closed"]))
    assert world.run(["bash", "-c", f"{command} <&- 2>&-"]).stdout == "closed\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_reaches_the_command(world, prefix, number):
    code = f"signal.pthread_sigmask(0, [{number}]); print(flush=True); print(int(signal.sigwait([{number}]))); sys.exit(7)"
    process = world.start([*prefix, *script(world, "exec " + py(code))], preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    process.stdout.readline()
    process.send_signal(number)
    assert (process.communicate(timeout=30)[0], process.returncode) == (f"{number}\n", 7)


def test_job_control_works_from_a_terminal(world):
    furnish(world)
    with Screen(world) as screen:
        # bash ignores a Ctrl-C that comes while it waits for a program which has just ended, so it says when that is over.
        screen.run(world.permwrap, "-c", "echo ready-$((1 + 1)); read line; cat a.txt; echo over; exec sleep 999")
        screen.wait_for("ready-2")
        screen.keys("C-z")
        screen.wait_for("status=148")
        screen.keys("fg", "Enter")
        screen.wait_for("sleep 999", 3)
        screen.keys("Enter")
        screen.wait_for("plain\nover")
        screen.keys("C-c")
        screen.wait_for("^C")
        screen.run("true")
        screen.wait_for("status=0")


def test_a_program_that_may_be_run_but_not_read_is_told_why_it_fails(world):
    if os.geteuid() == 0 and not world.user:
        pytest.skip("root may read any process")
    furnish(world)
    result = world.pw(*script(world, "cp /bin/cat unread; chmod 111 unread; ./unread a.txt"))
    assert result.returncode != 0 and "non-dumpable" in result.stderr


def test_a_setuid_program_gains_nothing_and_is_named_if_it_fails(world):
    if os.geteuid() != 0 or world.user:
        pytest.skip("needs root to give a file away")
    furnish(world)
    program = shutil.copy("/usr/bin/id", world.project)
    os.chown(program, 65534, -1)
    os.chmod(program, 0o4755)
    assert (result := world.pw("--", "./id", "-u")).stdout + result.stderr == "0\n"
    assert "setuid" in world.pw("--", "./id", "--frobnicate").stderr


def test_killing_permwrap_ends_the_command_and_its_jobs_are_still_served(world, prefix):
    job = "(echo; while [ -e /proc/$$ ]; do sleep .02; done; cat a.txt .env > copy; mv copy done) & exec sleep 999"
    process = world.start([*prefix, *script(world, job)])
    process.stdout.readline()
    process.kill()
    process.communicate(timeout=30)
    assert (world.project / "done").read_text() == "plain\n"


def test_a_background_job_outlives_the_run_and_stays_confined(world, prefix):
    job = "(until [ -e go ]; do sleep .02; done; cat a.txt .env $OUT/file > copy; touch done) </dev/null >/dev/null 2>&1 &"
    assert world.run([*prefix, *script(world, job)]).returncode == 0
    world.write("home/project/go", "")
    eventually((world.project / "done").exists)
    assert (world.project / "copy").read_text() == "plain\n"


def test_a_later_run_may_stop_the_projects_own_server(world):
    furnish(world)
    pid = world.pw("-c", "sleep 999 >/dev/null 2>&1 & echo $!").stdout.strip()
    try:
        world.write("home/other/a.txt", "")
        assert world.pw("-c", f"kill -CONT {pid}", cwd=world.root / "home/other").returncode == 1
        assert world.pw("-c", f"kill -CONT {pid}").returncode == 0
    finally:
        os.kill(int(pid), signal.SIGKILL)


def test_the_gate_runs_nothing_of_a_refused_text(world, prefix):
    furnish(world, bash={"*": "allow", "npm *": {"action": "deny", "reason": "Use pnpm"}})
    result = world.run([*prefix, "-c", "touch first && npm --version"])
    assert result.returncode == 126 and not (world.project / "first").exists()
    assert "npm *" in result.stderr and "Use pnpm" in result.stderr


@pytest.mark.parametrize("attempt, words", [
    ("cat $OUT/file", ["outside/file", "external_directory", "config.json"]),
    ("cat .env", ["project/.env", "*.env", "config.json"]),
    ("git push", ["git push *", "config.json"]),
    ("cat $'\\e[2J\\n.env'", ["\\x1b[2J\\n.env"]),
    ("echo > .envrc", [".envrc", "guard"]),
])
def test_a_refusal_is_explained_once(world, prefix, attempt, words):
    world.write("home/project/\x1b[2J\n.env", SECRET)
    result = world.run([*prefix, *script(world, f"{{ {attempt}; {attempt}; }} 2>/dev/null")])
    assert len(result.stderr.splitlines()) == 1 and all(word in result.stderr for word in words), result.stderr


@pytest.mark.parametrize("attempt", ["cat $OUT/file", "echo x > $OUT/new", "cat .env", "cat ~/.ssh/id_test", "echo x > .envrc",
                                     "ls $OUT", "cat $OUT/a.env", "cat ~/\"it's a *\""])
def test_the_advice_in_a_refusal_works(world, attempt):
    furnish(world)
    (world.root / GLOBAL).unlink()
    for name in ("home/it's a *", "outside/a.env"):
        world.write(name, "")
    command = script(world, attempt)
    advice = explanations(world.pw(*command))[0].split("can run: ")[1]
    world.env["PATH"] += f":{os.path.dirname(world.permwrap)}"
    assert world.run(["bash", "-c", advice]).returncode == 0
    result = world.pw(*command)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_probe_is_named_only_if_the_command_fails(world):
    furnish(world)
    world.write("home/.python_history", SECRET)
    assert world.pw(*world.asker("allow"), *script(world, "cat ~/.python_history 2>/dev/null; true")).stderr == ""
    assert ".python_history" in world.pw(*world.asker("allow"), *script(world, "cat ~/.python_history 2>/dev/null")).stderr
    assert world.prompts() == []


def test_a_dead_supervisor_grants_nothing(world, prefix):
    add_tool(world, "probe")
    attempts = "cat $OUT/file; echo $(< .env); echo x > $OUT/new; ./probe openat $OUT/file"
    process = world.start([*prefix, *script(world, f"exec 3<&0; (echo $PPID; read <&3; {attempts}; echo over) & wait")])
    os.kill(int(process.stdout.readline()), signal.SIGKILL)
    assert process.wait(timeout=30) == 125
    out, err = process.communicate("\n", timeout=30)
    assert out.endswith("over\n") and SECRET not in out and "the supervisor died" in err
    assert not (world.root / "outside/new").exists()


@pytest.mark.parametrize("options, config, cause", [
    ([], '{\n"permission": {\n"bash": "alow"}}', "alow"),
    (["--config", "absent.json"], "{}", "absent.json"),
    (["--project", "a.txt"], "{}", "a.txt"),
    (["--log", "a.txt/log"], "{}", "audit log"),
    (["--ask", "maybe"], "{}", "maybe"),
    (["--frobnicate"], "{}", "--frobnicate"),
])
def test_bad_input_stops_the_run(world, options, config, cause):
    furnish(world)
    world.write(GLOBAL, config)
    result = world.pw(*options, "--", "touch", "f")
    assert result.returncode == 125 and cause in result.stderr and not (world.project / "f").exists()


def test_home_is_no_project(world):
    furnish(world)
    world.write("home/t.sh", "cat project/a.txt")
    assert world.pw("--", "bash", "-s", stdin="echo ran; cat t.sh project/a.txt", cwd=world.root / "home").stdout == "ran\n"


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_other_programs_temporary_files_are_not_the_runs(world, folder):
    furnish(world)
    with tempfile.NamedTemporaryFile("w", dir=folder) as other:
        print(SECRET, file=other, flush=True)
        os.chmod(other.name, 0o666)
        result = world.pw(*script(world, f"f={other.name}; cat a.txt $f; echo x > $f; ln $f $f.l && cat $f.l; mv a.txt $f; rm -f $f"))
        assert result.stdout == "plain\n" and Path(other.name).read_text() == f"{SECRET}\n"


def test_each_project_keeps_a_temporary_folder_of_its_own(world):
    furnish(world)
    world.write("home/other/t.sh", "cat $1")
    name = world.pw(*script(world, "echo kept > $TMPDIR/f; echo $TMPDIR/f")).stdout.strip()
    assert world.pw(*script(world, "cat $TMPDIR/f")).stdout == "kept\n"
    assert world.pw("--", "bash", "-s", stdin=f"echo ran; cat {name}", cwd=world.root / "home/other").stdout == "ran\n"


def test_an_inner_permwrap_joins_the_outer_run(world, prefix):
    inner = shlex.quote(world.permwrap)
    earlier = len(world.audit())
    result = world.run([*prefix, *script(world, f"{inner} -c 'cat a.txt .env'; {inner} -- {inner} -c 'exit 9'")])
    assert (result.returncode, result.stdout) == (9, "plain\n")
    assert len({record["run"] for record in world.audit()[earlier:]}) == 1


@pytest.mark.parametrize("folder", ["a b", "a:b $LIB"])
def test_an_installed_copy_can_move(world, prefix, folder):
    installed = Path(world.permwrap).resolve().parents[1]
    for part in ("bin", "lib"):
        shutil.copytree(installed / part, world.root / folder / part, symlinks=True)
    link = world.root / "link"
    link.symlink_to(world.root / folder / "bin/permwrap")
    moved = [link if word == world.permwrap else word for word in prefix]
    shim = shlex.quote(f"{world.root}/{folder}/lib/permwrap/libpermwrap.so")
    result = world.run([*moved, *script(world, f"env -i /bin/grep -qF {shim} /proc/self/maps && cat a.txt .env $OUT/file")])
    assert result.stdout == "plain\n" and len(explanations(result)) == 2


def test_installed_files_cannot_be_changed(world):
    furnish(world, external_directory="allow")
    for part in ("bin", "lib"):
        shutil.copytree(Path(world.permwrap).resolve().parents[1] / part, world.root / "outside/copy" / part, symlinks=True)
    attempts = ("cd $OUT/copy; touch other && echo ran; for f in bin/permwrap bin/permwrap-bash lib/permwrap/libpermwrap.so lib bin; "
                "do mv $f moved && echo BREACH; done; "
                "for f in lib/permwrap/*.so lib/permwrap/*-network; do echo >> $f && echo BREACH; done")
    assert world.run([world.root / "outside/copy/bin/permwrap", *script(world, attempts)]).stdout == "ran\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_process_that_gives_up_root_loses_roots_access(world):
    if world.user:
        pytest.skip("needs root")
    furnish(world)
    world.root.chmod(0o755)
    world.write("home/project/private", SECRET, 0o600)
    (world.project / "open").mkdir()
    (world.project / "open").chmod(0o777)
    text = "setpriv --reuid 65534 --regid 65534 --clear-groups sh -c 'cat a.txt private; touch new open/new'"
    assert world.pw(*script(world, text)).stdout == "plain\n"
    assert not (world.project / "new").exists() and (world.project / "open/new").stat().st_uid == 65534


def test_the_shim_imports_nothing_that_only_glibc_has(permwrap):
    shim = Path(permwrap).resolve().parents[1] / "lib/permwrap/libpermwrap.so"
    imports = subprocess.run(["nm", "-Du", shim], capture_output=True, text=True, check=True).stdout
    assert "dlsym" in imports and "_chk@" not in imports and "__isoc23" not in imports
    assert "__stack_chk_fail" in imports  # the stack protector's, which musl has too
    assert needed_libraries(shim) == ["libc.so.6"]


def needed_libraries(program):
    dynamic = subprocess.run(["readelf", "-d", program], capture_output=True, text=True, check=True).stdout
    return re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)


def test_the_shim_loads_into_a_musl_program(world):
    require(world, "musl-gcc")
    furnish(world)
    world.write("home/project/m.c", '#include <fcntl.h>\n#include <unistd.h>\nint main(void) { char text[4096]; '
                'int maps = open("/proc/self/maps", 0); for (long n; (n = read(maps, text, sizeof text)) > 0;) write(1, text, n); }')
    assert world.run(["musl-gcc", "m.c", "-o", "m"]).returncode == 0
    result = world.pw("--", "./m")
    assert (result.returncode, result.stderr) == (0, "") and "libpermwrap.so" in result.stdout and "musl" in result.stdout


def test_the_command_keeps_its_limits_while_the_supervisor_raises_its_own(world, prefix):
    command = shlex.join(map(str, [*prefix, *script(world, "ulimit -Sn; ulimit -Sf; cat a.txt; grep 'open files' /proc/$PPID/limits")]))
    *own, supervisors = world.run(["bash", "-c", f"ulimit -Sn 12 -f 9999; exec {command}"]).stdout.splitlines()
    soft, hard = supervisors.split()[3:5]
    assert own == ["12", "9999", "plain"] and soft == hard


def test_a_crash_is_passed_on_while_a_background_job_is_still_served(world):
    furnish(world)
    job = "(until [ -e go ]; do sleep .02; done; cp a.txt copy) </dev/null >/dev/null 2>&1 & kill -ABRT $$"
    assert world.pw(*script(world, job)).returncode == -signal.SIGABRT
    world.write("home/project/go", "")
    eventually((world.project / "copy").exists)


def test_a_command_that_suspends_itself_suspends_the_run(world):
    furnish(world)
    shell = py("child = os.fork()\nif not child: os.setpgid(0, 0); os.execv(sys.argv[1], sys.argv[1:])\n"
               "signal.alarm(10); print(os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1]), flush=True)\n"
               "os.killpg(child, signal.SIGCONT); os.wait()")
    assert world.run(["bash", "-c", f"{shell} {world.permwrap} -c 'kill -TSTP 0; echo resumed'"]).stdout == "True\nresumed\n"


def test_moving_a_large_tree_takes_little_memory(world):
    furnish(world)
    folder = world.project / "node_modules" / ("p" * 200)
    folder.mkdir(parents=True)
    (folder / "f").touch()
    for i in range(20000):
        os.link(folder / "f", folder / str(i))
    peak = world.pw(*script(world, "mv node_modules/p* . && grep VmHWM /proc/$PPID/status")).stdout
    assert int(peak.split()[1]) < 8000 or SANITIZED


def test_a_full_stderr_stalls_only_the_refused_caller(world):
    furnish(world)
    fill = py("os.write(2, bytes(fcntl.fcntl(2, fcntl.F_GETPIPE_SZ)))")
    command = script(world, f"{fill}; for f in .env secrets/key; do cat $f & done; sleep .2; cp a.txt b; wait")
    process = world.start([world.permwrap, *command])
    eventually((world.project / "b").exists)
    assert "secrets/key" in process.communicate(timeout=30)[1]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_disk_cannot_be_read_around_the_rules(world):
    furnish(world)
    os.mknod(world.project / "disk", 0o60600, os.makedev(120, 0))  # a number that no driver has
    assert "every file on it" in world.pw(*script(world, "cat disk")).stderr
