"""Many runs, stopped runs, deep trees and many waiting calls: each gets the right result, or a refusal that says why."""

import time
from contextlib import suppress
from pathlib import Path

import pytest

from asking import eventually
from kinds import furnish, prepare, py, wrapper

USER = "home/.config/permwrap/config.json"


def stop_during_a_rename(world, first, second):
    """Leaves a run stopped while it holds its locks: strace does not let the supervisor's rename return."""
    process = world.start(["strace", "-fo", "/dev/null", "-P", first, "-e", "inject=/^rename:delay_exit=600s",
                           world.permwrap, "--", "mv", first, second])
    while not (world.project / second).exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def test_a_stopped_run_holds_up_only_renames_of_its_own_names_and_not_for_ever(world):
    for name in ("project/a/f", "project/x", "project/d/f", "other/x"):
        world.write("home/" + name, "")
    stop_during_a_rename(world, "a", "b")
    assert world.pw("-c", "mv x y", cwd=world.root / "home/other").returncode == 0
    assert world.pw("-c", "mv x y && mv d e && mv e/f e/g").returncode == 0
    result = world.pw("-c", "cd [ab] && mv f g")
    assert result.returncode == 1 and "may have been stopped" in result.stderr and "busy" in result.stderr
    assert [path.name for path in world.project.glob("[ab]/*")] == ["f"]


def test_a_command_cannot_take_the_lock_on_renames(world):
    world.write(USER, {"permission": {"external_directory": "allow"}})
    world.write("home/project/t.sh", 'touch a; mv a b; cat "$HOME/.local/state/permwrap/renames"')
    result = world.pw("-c", "sh t.sh")
    assert result.returncode == 1 and "would hold up the renames" in result.stderr


def descend(levels, then="", name="confdir3"):
    return py(f"for _ in range({levels}): os.path.isdir({name!r}) or os.mkdir({name!r}); os.chdir({name!r})\n{then}")


def test_a_tree_deeper_than_path_max_is_made_searched_and_removed(world):
    furnish(world, secrets=False, bash="allow")
    world.write("home/project/t.sh", descend(700, "[os.makedirs(f'{a}/{b}') for a in 'pq' for b in 'rs']; open('q/s/f', 'w').write('x')")
                + "; find confdir3 -name f -execdir cat {} +; rm -rf confdir3; ls")
    result = world.pw("--", "sh", "t.sh", limit=120)
    assert (result.stdout, result.stderr) == ("xa.txt\nt.sh\n", "")


def test_a_remembered_deep_name_does_not_outlast_a_move(world):
    furnish(world, secrets=False, path={"*/closed/*": "deny"})
    prepare(world, "mkdir open; cd open; " + descend(500, "open('f', 'w').write('x')"))
    reader = "for _ in 1, 2:\n try: print(open('f').read(), flush=True)\n except OSError as e: print(e.strerror, flush=True)\n input()"
    world.write("home/project/t.sh", "cd open; " + descend(500, reader))
    process = world.start([world.permwrap, "--", "sh", "t.sh"])
    assert process.stdout.readline() == "x\n"
    (world.project / "open").rename(world.project / "closed")
    assert process.communicate("\n\n", timeout=30)[0] == "Permission denied\n"


def test_a_path_past_the_limit_is_refused_with_the_cause(world):
    world.write("home/project/t.sh", descend(200, name="n" * 250))
    result = world.pw("--", "sh", "t.sh")
    assert result.returncode == 1 and "longer than 32 KiB" in result.stderr


FIFOS = "for i in $(seq {0}); do mkfifo f$i; cat f$i >> out & done; sleep 1\n"


@pytest.mark.parametrize("mode", ["default", "linux-5.15", "docker"])
def test_many_opens_wait_within_few_descriptors(world, mode):
    world.write("home/project/t.sh", FIFOS.format(120) + "for i in $(seq 120); do echo x > f$i; done; wait; wc -l < out")
    result = world.run(["bash", "-c", 'ulimit -n 256; exec "$@" -- bash t.sh', "-", *wrapper(world, mode)], limit=90)
    assert (result.stdout, result.stderr) == ("120\n", "")


def test_waits_past_the_limit_fail_with_the_cause_and_the_others_can_be_ended(world):
    world.write("home/project/t.sh", """for i in $(seq 60); do mkfifo f$i; { cat f$i >> out || touch no$i; } & done
until ls no* > /dev/null 2>&1; do sleep .1; done; sleep 1
for i in $(seq 60); do until [ -e no$i ] || echo x | timeout 2 dd of=f$i status=none; do :; done; done; wait
echo $(($(wc -l < out) + $(ls no* | wc -l)))""")
    result = world.run(["bash", "-c", 'ulimit -n 128; exec "$0" -- bash t.sh', world.permwrap], limit=90)
    assert result.stdout == "60\n" and "raise `ulimit -Hn`" in result.stderr


def waits_at_a_fifo(front):
    with suppress(OSError):
        return any(place.read_text() in ("wait_for_partner", "fifo_open")
                   for supervisor in Path(f"/proc/{front}/task/{front}/children").read_text().split()
                   for place in Path(f"/proc/{supervisor}/task").glob("*/wchan"))


def test_a_fifo_that_is_replaced_while_an_open_waits_is_still_the_one_opened(world):
    world.write("home/project/t.sh", "mkfifo f; ln f g; cat f & read -r _; rm f; echo other > f; echo first > g; wait")
    process = world.start([world.permwrap, "--", "sh", "t.sh"])
    eventually(lambda: waits_at_a_fifo(process.pid), 60)
    assert process.communicate("\n", timeout=30)[0] == "first\n"


@pytest.mark.parametrize("prefix", ["conda/bin", "brew/Cellar/git/2.39/bin"])
def test_git_is_known_wherever_it_is_installed_but_not_in_the_project(world, prefix):
    furnish(world, secrets=False)
    prepare(world, f"""git init -q .; git add a.txt; git commit -qm a; echo more >> a.txt; mkdir -p sub ~/{prefix}
cp /usr/bin/git ~/{prefix}; cp /usr/bin/cat sub/git; echo './git ../a.txt' > sub/t.sh""")
    world.env["PATH"] = f"{world.root}/home/{prefix}:{world.env['PATH']}"
    assert "+more" in world.pw("--ask", "deny", "-c", "git diff", cwd=world.project / "sub").stdout
    assert world.pw("--ask", "deny", "-c", "sh t.sh", cwd=world.project / "sub").stdout == ""


def test_rm_and_unpackers_from_another_prefix_work_as_the_systems_do(world):
    furnish(world, secrets=False)
    prepare(world, "mkdir -p ~/conda/bin; cp /usr/bin/{rm,gzip} ~/conda/bin; tar czf a.tgz a.txt; rm a.txt")
    world.env["PATH"] = f"{world.root}/home/conda/bin:{world.env['PATH']}"
    assert world.pw("--ask", "deny", "-c", "tar xzf a.tgz && cat a.txt").stdout == "plain\n"
    world.write("home/project/t.sh", "mkdir own; rm -rf own && echo gone; rm -rf a.txt; cat a.txt")
    assert world.pw("--ask", "deny", "-c", "sh t.sh").stdout == "gone\nplain\n"


@pytest.mark.parametrize("lifted", ["yolo", "saved", "session"])
def test_a_commands_scope_denies_what_yolo_or_an_approval_would_allow(world, lifted):
    world.write("outside/file", "x\n")
    world.write(USER, {"yoloMode": lifted == "yolo", "commands": {"head *": {"external_directory": {f"{world.root}/outside/*": "deny"}}}})
    world.write("home/project/t.sh", "cat $OUT/file; head $OUT/file")
    if lifted == "saved":
        world.pw("policy", "allow", "external_directory_read", f"{world.root}/outside/*")
    assert world.pw(*world.asker("session"), "-c", "sh t.sh").stdout == "x\n"
