"""`permwrap changes` and `permwrap undo`, as a user meets them."""

import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from asking import SECRET, eventually, shell_of
from trees import STORE, assert_same, await_death, changes, listed, logs, succeeds, tree
from world import HERE, remove_tree

CONFIG = "home/.config/permwrap/config.json"
FILES = "mkdir -p src/deep data; echo old > a.txt; echo c > src/deep/n.c; echo rows > data/db; ln -s a.txt link"
REPOSITORY = FILES + "; git init -q -b main --template=; git add src a.txt; git commit -qm one; echo unsaved > a.txt"


@pytest.fixture(autouse=True)
def author(world):
    world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n")


def bare(world, script):
    return succeeds(world.run(["bash", "-ec", script]))


def wrapped(world, script, *options):
    return succeeds(world.pw("--ask", "deny", *options, "-c", script))


def limit(world, **undo):
    world.write(CONFIG, {"sandbox": {"undo": undo}})


def read(world, name):
    return (world.project / name).read_text()


@pytest.fixture
def store_elsewhere(world):
    """The journal is on another file system than the project, so nothing can be linked into it."""
    other = Path(tempfile.mkdtemp(prefix="permwrap-test-", dir="/dev/shm"))
    try:
        if other.stat().st_dev == world.root.stat().st_dev:
            pytest.skip("/dev/shm is on the scratch folder's file system")
        if world.user:
            os.chown(other, world.user.pw_uid, world.user.pw_gid)
        world.env["XDG_STATE_HOME"] = str(other)
        yield other
    finally:
        remove_tree(other)


COMMANDS = {
    "the project is removed": 'rm -rf "$PWD"; ! [ -e "$PWD/a.txt" ]',
    "reset and clean": "git reset -q --hard && git clean -fdxq",
    "a commit and a collection": "git commit -qam two && git gc -q --prune=now",
    "a branch, a setting and a rebase": "git stash -q && git checkout -qb b && echo x > x && git add x && git commit -qm x"
                                        " && git config user.name U && git rebase -q -i --root --autosquash",
    "a config written in place": "printf '[user]\\nname = V\\n' >> .git/config",
    "system tools alone": "cp a.txt src/deep/n.c && rm -r data && touch new && chmod 600 a.txt && mkdir -p e/f",
    "an archive": "tar cf t.tar src && rm -r src && echo x > a.txt && tar xf t.tar",
    "a file becomes a folder": "rm a.txt && mkdir a.txt && mv src a.txt/ && echo x > src",
    "a folder goes inside its child": "mv src/deep d && mv src d/src && mv d src",
    "folders are closed": "mkdir -p m/n && echo x > m/n/f && rm data/db && chmod 555 m/n m data",
    "a socket": "mkdir s && python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\"s/x\")'",
    "through the temporary folder": "mv src $TMPDIR/s && echo x > $TMPDIR/s/deep/n.c && mv $TMPDIR/s/deep d && rm -r $TMPDIR/s",
    "through a link in the temporary folder": "ln a.txt $TMPDIR/l; sleep 0.3; echo x > $TMPDIR/l; rm $TMPDIR/l",
    "a very deep folder": "python3 -c 'import os\nfor _ in range(30): os.mkdir(\"d\" * 200); os.chdir(\"d\" * 200)\nopen(\"f\", \"w\")'",
}


@pytest.mark.parametrize("engine", ["kernel", "preload"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_undone_and_redone(world, name, engine):
    if engine == "preload" and name == "the project is removed":
        pytest.skip("Landlock cannot grant removing the project's own folder")
    bare(world, REPOSITORY)
    world.env["GIT_SEQUENCE_EDITOR"] = ":"
    look = (lambda top: bare(world, "find . | sort")) if name == "a very deep folder" else tree
    first = look(world.project)
    wrapped(world, COMMANDS[name], "--engine", engine)
    second = look(world.project)
    assert second != first
    for arguments, wanted in (([], first), (["--redo"], second)):
        succeeds(world.pw("undo", *arguments, "--project", world.project, cwd=world.root))
        assert look(world.project) == wanted


def test_a_folder_gets_its_time_back(world):
    bare(world, FILES + "; touch -d 2001-01-01 src/deep data")
    wrapped(world, "rm -r src; echo x > data/new")
    succeeds(world.pw("undo"))
    assert bare(world, "date -r src/deep +%F; date -r data +%F") == "2001-01-01\n" * 2


def test_hard_links_are_tied_again_and_counted_right(world):
    bare(world, "echo x > a; ln a b; echo y > c")
    assert wrapped(world, "rm b; ln c d; rm c; stat -c %h d; ln d e") == "1\n"
    succeeds(world.pw("undo"))
    assert (world.project / "a").samefile(world.project / "b")
    assert bare(world, "stat -c %h a c; ls") == "2\n1\na\nb\nc\n"


def test_a_removed_file_is_kept_without_a_copy(world):
    bare(world, "truncate -s 1G big")
    inode = (world.project / "big").stat().st_ino
    wrapped(world, "rm big")
    succeeds(world.pw("undo"))
    assert (world.project / "big").stat().st_ino == inode
    assert "0.0 MiB of" in world.pw("doctor").stdout


def test_a_run_that_changes_nothing_leaves_nothing(world):
    bare(world, FILES)
    wrapped(world, "cat a.txt > /dev/null; echo x > $TMPDIR/t; echo y > $XDG_CACHE_HOME/c; mkdir src 2> /dev/null; true")
    assert not (world.root / STORE).exists()
    result = world.pw("undo")
    assert result.returncode == 0 and "nothing to do" in result.stderr


def test_a_file_that_is_opened_and_not_written_is_not_kept(world):
    bare(world, FILES)
    time.sleep(0.05)
    wrapped(world, ": >> a.txt; exec 3<> data/db")
    assert [path.name for path in logs(world)[0].parent.iterdir()] == ["log"]
    assert changes(world) == []


def test_an_allowed_path_outside_is_covered(world):
    world.write("outside/file", "old\n")
    world.write(CONFIG, {"permission": {"external_directory": {f"{world.root}/outside/*": "allow"}}})
    wrapped(world, "echo new > $OUT/file; echo x > $OUT/more")
    succeeds(world.pw("undo"))
    assert bare(world, "cat $OUT/*") == "old\n"


def test_the_repository_above_the_project_is_covered(world):
    bare(world, REPOSITORY + "; echo changed > src/deep/n.c")
    first = tree(world.project)
    succeeds(world.pw("--ask", "deny", "-c", "git commit -qm two deep", cwd=world.project / "src"))
    succeeds(world.pw("undo", cwd=world.project / "src/deep"))
    assert_same(tree(world.project), first)


def test_files_of_an_overlay_s_lower_layer_are_undone(world):
    """As in a container whose image has the project. The mount is in a namespace of the test's own."""
    if world.user or world.run(["unshare", "-m", "true"]).returncode != 0:
        pytest.skip("it takes root to mount")
    bare(world, FILES + "; echo m > moved; echo t > both; mkdir $OUT/{upper,work,merged}; cp -a ~ $OUT/lower")
    script = f"""mount -t overlay -o lowerdir=$OUT/lower,upperdir=$OUT/upper,workdir=$OUT/work overlay $OUT/merged
        export HOME=$OUT/merged; cd ~/project
        {world.permwrap} -c 'echo new > a.txt; rm data/db; mv moved m; chmod 600 both src/deep/n.c; rm both; echo x > new'
        {world.permwrap} undo; {world.permwrap} undo --redo; {world.permwrap} undo; diff -r . $OUT/lower/project"""
    succeeds(world.run(["unshare", "-m", "bash", "-ec", script]))


def test_a_process_with_other_ids_is_recorded(world):
    if world.user or os.geteuid():
        pytest.skip("only root can change its ids")
    bare(world, f"echo old > f; echo gone > g; chown 65534 . f g; chmod 755 {world.root}")
    first = tree(world.project)
    wrapped(world, "setpriv --reuid 65534 --clear-groups sh -c 'echo new > f; rm g'")
    succeeds(world.pw("undo"))
    assert_same(tree(world.project), first)
    assert (world.project / "g").stat().st_uid == 65534


def test_the_list_names_each_net_change_and_its_command(world):
    bare(world, FILES)
    wrapped(world, "echo new >> a.txt; mv src/deep d; rm link; chmod 755 data/db; echo t > t; rm t; printf x > 'e\033[2J'")
    assert listed(world) == {"a.txt": "modified", "d": "moved", "link": "removed", "data/db": "modified", "e\033[2J": "added"}
    heading, *lines = succeeds(world.pw("changes")).splitlines()
    assert re.fullmatch(r"run \w{12}  [-\d]+ [:\d]+  \$ echo new >> a.txt; .*", heading)
    assert [" ".join(line.split()) for line in lines] == [
        "modified a.txt", "moved src/deep/ -> d/", "modified data/db (mode 644 -> 755)", "added e\\x1b[2J", "removed link"]
    assert listed(world, "data") == {"data/db": "modified"}


def test_large_folders_are_folded_but_not_what_runs_later(world):
    bare(world, REPOSITORY)
    script = "mkdir -p node_modules/p; touch node_modules/p/{1..500}; git commit -qam two; mkdir .git/hooks; echo x > .git/hooks/pre-commit"
    succeeds(world.pw(*world.asker("allow"), "-c", script))
    lines = [" ".join(line.split()) for line in succeeds(world.pw("changes")).splitlines()[1:]]
    assert re.fullmatch(r"changed .git/ \(\d+ added, \d+ modified\)", lines[0])
    assert lines[1:] == ["added .git/hooks/pre-commit [runs later, outside the sandbox]", "added node_modules/ (500 added)"]
    assert len(succeeds(world.pw("changes", "node_modules/p")).splitlines()) == 501
    assert [Path(change["path"]).name for change in changes(world) if change.get("runs_later")] == ["pre-commit"]


def test_the_patch_applies_and_its_text_stays_text(world):
    bare(world, FILES + "; cp -a . ../copy")
    wrapped(world, r"printf 'old\n\tmore\n' > a.txt; rm data/db; echo n > new")
    patch = succeeds(world.pw("changes", "--patch"))
    succeeds(world.run(["git", "apply"], stdin=patch, cwd=world.root / "home/copy"))
    assert bare(world, "cd ../copy; cat a.txt new; ls data 2> /dev/null || true") == "old\n\tmore\nn\n"
    wrapped(world, r"printf '\033]0;x\a\n' > a.txt")
    assert "+\\x1b]0;x\\x07" in succeeds(world.pw("changes", "--patch"))
    assert "\033[32m+" in bare(world, f"TERM=xterm script -qec '{world.permwrap} changes -p' /dev/null")


def test_the_audit_and_doctor_tell_of_the_journal(world):
    bare(world, FILES)
    wrapped(world, "rm a.txt; echo > b; echo > c")
    assert re.search("files: 2 added.* 1 removed", succeeds(world.pw("audit")))
    assert re.search("2 added.* 1 removed", succeeds(world.pw("audit", "--html", "-")))
    assert re.search(r"0.0 MiB of 4.0 GiB used by 1 run, kept for up to 7 days", world.pw("doctor").stdout)


def test_a_rehearsal_changes_nothing(world):
    bare(world, FILES)
    wrapped(world, "rm a.txt; echo x > data/db; echo y > new")
    bare(world, "echo mine > new")
    second = tree(world.project)
    result = world.pw("undo", "--dry-run")
    assert result.returncode == 1 and "would leave new: it has changed since" in result.stderr
    assert [line.split() for line in result.stdout.splitlines()[1:]] == [["restore", "a.txt"], ["revert", "data/db"]]
    assert tree(world.project) == second and len(logs(world)) == 1


def test_some_paths_are_undone_and_then_the_rest(world):
    bare(world, FILES)
    first = tree(world.project)
    wrapped(world, "rm -r src data; echo x > a.txt")
    succeeds(world.pw("undo", "src/deep/n.c"))
    assert bare(world, "cat src/deep/n.c a.txt; ls") == "c\nx\na.txt\nlink\nsrc\n"
    assert listed(world) == {"a.txt": "modified", "data": "removed", "data/db": "removed"}
    succeeds(world.pw("undo"))
    assert_same(tree(world.project), first)


def test_each_undo_goes_one_run_further_back(world):
    for number in range(3):
        wrapped(world, f"echo {number} > f")
    wrapped(world, "cat f")
    for wanted in ("1\n", "0\n"):
        succeeds(world.pw("undo"))
        assert read(world, "f") == wanted
    assert [line.endswith("undone)") for line in succeeds(world.pw("changes", "--list")).splitlines()] == [False, True, True]


LATER = {
    "an edit": ("echo agent > a.txt", "echo mine > a.txt"),
    "an edit that keeps size and time": ("echo agent > a.txt", "cp -p a.txt t; echo mine! > a.txt; touch -r t a.txt; rm t"),
    "a mode": ("echo agent > a.txt", "chmod 600 a.txt"),
    "a removal": ("echo agent > a.txt", "rm a.txt"),
    "an edit of an added file": ("echo agent > new", "echo mine > new"),
    "a file in a removed one's place": ("rm a.txt", "echo mine > a.txt"),
    "a folder in a removed file's place": ("rm a.txt", "mkdir a.txt; echo mine > a.txt/f"),
    "a file in an added folder": ("mkdir d", "mkdir d/e; echo mine > d/e/f"),
    "a file in a moved one's place": ("mv src s", "echo mine > src"),
    "a removal of the folder": ("rm data/db", "rmdir data"),
}


@pytest.mark.parametrize("name", LATER)
def test_later_work_is_left_until_forced_and_comes_back(world, name):
    bare(world, FILES)
    first = tree(world.project)
    wrapped(world, LATER[name][0])
    bare(world, LATER[name][1])
    later = tree(world.project)
    result = world.pw("undo")
    assert result.returncode == 1 and "permwrap: left " in result.stderr and "--force" in result.stderr
    assert_same(tree(world.project), later)
    succeeds(world.pw("undo", "--force"))
    assert_same(tree(world.project), first)
    succeeds(world.pw("undo", "--redo"))
    assert_same(tree(world.project), later)


def test_an_edit_between_two_runs_is_left(world):
    bare(world, FILES)
    wrapped(world, "echo one > a.txt; rm data/db")
    run = changes(world)[0]["run"]
    bare(world, "echo mine >> a.txt")
    wrapped(world, "echo two >> a.txt")
    assert world.pw("undo", "--since", run[:6]).returncode == 1
    assert (read(world, "a.txt"), read(world, "data/db")) == ("one\nmine\ntwo\n", "rows\n")


def test_what_the_user_has_put_back_is_no_obstacle(world):
    bare(world, FILES)
    wrapped(world, "rm -r a.txt src")
    bare(world, "echo old > a.txt; mkdir src")
    succeeds(world.pw("undo"))
    assert read(world, "src/deep/n.c") == "c\n"


def started(world, script):
    """A run that has printed its supervisor's id, and ends when it is sent a line."""
    process = world.start([world.permwrap, "--ask", "deny", "-c", script + "; echo $PPID; read"])
    return process, int(process.stdout.readline())


def has_result(log, name):
    """Whether the journal says how the run left a file. supervisor/journal/store/format.h has the layout."""
    data, paths = log.read_bytes(), []
    at = 64 + struct.unpack_from("<I", data, 16)[0]
    while at + 88 <= len(data):
        kind, path_length, other_length, subject = struct.unpack_from("<5xB2xII8xQ", data, at)
        if kind == 7 and paths[subject] == name.encode():
            return True
        paths.append(data[at + 88:at + 88 + path_length])
        at += 88 + path_length + other_length
    return False


def test_an_edit_while_the_run_goes_on_is_left(world):
    bare(world, FILES)
    process, _ = started(world, "echo agent > a.txt; echo agent > new")
    eventually(lambda: has_result(logs(world)[0], "a.txt"))
    bare(world, "echo mine > a.txt")
    process.communicate("\n")
    assert world.pw("undo").returncode == 1
    assert read(world, "a.txt") == "mine\n" and not (world.project / "new").exists()


def test_a_file_that_a_running_command_has_open_is_left(world):
    bare(world, FILES)
    process, _ = started(world, "rm data/db; exec 3>> a.txt; echo x >&3")
    result = world.pw("undo")
    assert result.returncode == 1 and "left a.txt: the command is still running" in result.stderr
    assert read(world, "data/db") == "rows\n"
    process.communicate("\n")
    succeeds(world.pw("undo"))
    assert read(world, "a.txt") == "old\n"


def test_an_edit_just_after_a_kill_is_left(world):
    bare(world, FILES)
    process, supervisor = started(world, "exec 3> a.txt 4> data/db; sleep 0.3; echo agent >&3; echo agent >&4")
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    await_death(world, supervisor)
    time.sleep(0.03)
    (world.project / "a.txt").write_text("mine\n")
    assert world.pw("undo").returncode == 1
    assert (read(world, "a.txt"), read(world, "data/db")) == ("mine\n", "rows\n")


def test_runs_at_the_same_time_are_undone_apart_or_together(world):
    bare(world, FILES)
    first = tree(world.project)
    process, _ = started(world, "echo one > one; exec 3>> a.txt; echo one >&3")
    wrapped(world, "echo two > two; echo two >> a.txt")
    process.communicate("\n")
    one, two = (path.parent.name[-12:] for path in logs(world))
    assert world.pw("undo", one).returncode == 1
    assert bare(world, "cat a.txt two; ls one 2> /dev/null || true") == "old\none\ntwo\ntwo\n"
    succeeds(world.pw("undo", "--since", one))
    assert_same(tree(world.project), first)


def test_many_runs_at_once_are_undone(world):
    bare(world, FILES)
    first = tree(world.project)
    script = "for i in $(seq 30); do mkdir -p d/$i; echo $$ > d/$i/$$; echo $$ >> a.txt; done"
    for process in [world.start([world.permwrap, "-c", script]) for _ in range(4)]:
        assert process.communicate()[1] == ""
    succeeds(world.pw("undo", "--since", logs(world)[0].parent.name[-12:]))
    assert_same(tree(world.project), first)


@pytest.mark.parametrize("version", [2, 4])
def test_a_refresh_of_the_index_is_neither_undone_nor_in_the_way(world, version):
    bare(world, REPOSITORY + f"; git update-index --index-version {version}")
    first = tree(world.project)
    wrapped(world, "git reset -q --hard")
    index = world.project / ".git/index"
    for run in (wrapped, bare):
        old = index.read_bytes()
        bare(world, "touch -r src/deep/n.c -d '-1 hour' src/deep/n.c")
        run(world, "git status -s")
        assert index.read_bytes() != old
    succeeds(world.pw("undo"))
    assert tree(world.project)[".git/index"] == first[".git/index"] and read(world, "a.txt") == "unsaved\n"


def test_staging_is_a_change_and_later_work(world):
    bare(world, REPOSITORY)
    wrapped(world, "git update-index --chmod=+x src/deep/n.c")
    assert listed(world) == {".git/index": "modified"}
    bare(world, "git add a.txt")
    assert "left .git/index" in world.pw("undo").stderr


def test_later_commits_keep_the_objects_that_they_need(world):
    bare(world, REPOSITORY)
    wrapped(world, "git commit -qam two")
    bare(world, "git branch mine")
    succeeds(world.pw("undo"))
    assert bare(world, "git fsck 2>&1; git log --format=%s main; git show mine:a.txt") == "one\nunsaved\n"


def test_a_new_repository_that_has_been_used_since_is_left_whole(world):
    wrapped(world, "git init -q r; cd r; echo x > x; git add x; git commit -qm one")
    bare(world, "cd r; git commit -q --allow-empty -m mine")
    result = world.pw("undo")
    assert result.returncode == 1 and "left r/.git: the repository has been used since" in result.stderr
    assert bare(world, "cd r; git fsck 2>&1; git log --format=%s") == "mine\none\n"


def test_a_session_is_told_of_and_undone(world):
    bare(world, FILES)
    wrapped(world, "echo before > kept")
    first = tree(world.project)
    agent = f"{shell_of(world)} -c 'rm a.txt'; {shell_of(world)} -c 'echo x > new'"
    result = world.pw("session", "--", "sh", "-c", agent)
    assert result.stderr.startswith("permwrap: this session's changes: 1 added, 1 removed; see `permwrap changes --session`")
    assert world.pw("session", "--", "sh", "-c", f"{shell_of(world)} -c 'cat new'").stderr == ""
    succeeds(world.pw("undo", "--session"))
    assert_same(tree(world.project), first)


def test_an_agent_without_a_session_counts_as_one(world):
    agent = f"import subprocess, sys\nfor name in sys.argv[1:]: subprocess.run('{shell_of(world)} -c \"touch %s\"; :' % name, shell=True)"
    for names in ("ab", "cd"):
        succeeds(world.run(["python3", "-c", agent, *names]))
    assert listed(world, "--session") == {"c": "added", "d": "added"}


def test_the_store_is_closed_to_commands(world):
    bare(world, f"echo {SECRET} > gone")
    wrapped(world, "rm gone")
    [kept] = logs(world)[0].parent.glob("l*[0-9a-f]")
    world.write("home/project/t.sh", f"cat {kept}; ln {kept} l; {world.permwrap} undo")
    result = world.pw("--ask", "allow", "-c", "sh t.sh; cat l")
    assert SECRET not in result.stdout and "closed to commands" in result.stderr
    assert (world.root / STORE).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("planted", ["rm -r data; ln -s $OUT data", "rm data/db; ln -s $OUT/db data/db"])
def test_a_planted_link_is_not_followed(world, planted):
    bare(world, FILES)
    world.write("outside/db", SECRET, 0o600)
    wrapped(world, "echo x > data/db; chmod 666 data/db")
    bare(world, planted)
    outside = tree(world.root / "outside")
    world.pw("undo", "--force")
    assert tree(world.root / "outside") == outside


def test_what_is_too_large_to_copy_is_named(world, store_elsewhere):
    limit(world, maxCopyBytes=1000)
    bare(world, "seq 1000 > big; echo old > small")
    wrapped(world, "echo x >> big; echo x > small")
    assert "big  [not kept" in succeeds(world.pw("changes"))
    assert [change.get("not_kept") for change in changes(world)] == [True, None]
    result = world.pw("undo", "--force")
    assert result.returncode == 1 and "left big: its old content is not in the journal" in result.stderr
    assert read(world, "small") == "old\n" and read(world, "big").endswith("1000\nx\n")


def test_a_store_on_another_file_system_keeps_copies(world, store_elsewhere):
    bare(world, REPOSITORY)
    first = tree(world.project)
    wrapped(world, "echo x > new; find . -mindepth 1 ! -name new ! -name .git -delete")
    second = tree(world.project)
    for arguments, wanted in (([], first), (["--redo"], second), ([], first)):
        succeeds(world.pw("undo", *arguments))
        assert_same(tree(world.project), wanted)


def test_a_removal_that_cannot_be_kept_asks_once_unless_tools_rebuild_it(world, store_elsewhere):
    limit(world, maxCopyBytes=1000)
    bare(world, "mkdir node_modules; for name in one two node_modules/big; do seq 1000 > $name; done")
    wrapped(world, "rm -r node_modules")
    for command in ("rm one", "mv two one"):
        result = world.pw("--ask", "allow", "-c", command)
        assert result.returncode == 1 and "too large to copy" in result.stderr
    succeeds(world.pw(*world.asker("allow"), "-c", "rm one two"))
    assert len(world.prompts()) == 1 and bare(world, "ls") == ""


def test_on_a_full_disk_nothing_is_destroyed_unasked(world):
    bare(world, FILES + "; mkdir build; echo o > build/o")
    world.launcher = ["strace", "-fo", "/dev/null", "-e", "trace=pwrite64", "-e", "inject=pwrite64:error=ENOSPC"]
    result = world.pw("--ask", "deny", "-c", "rm data/db; echo x > a.txt; rm -r build; echo y > new")
    assert "No space left on device" in result.stderr and "some changes of this command cannot be undone" in result.stderr
    assert bare(world, "cat data/db a.txt new; ls -d build 2> /dev/null || true") == "rows\nold\ny\n"


def test_an_undo_on_a_full_disk_waits_for_force(world):
    bare(world, FILES)
    first = tree(world.project)
    wrapped(world, "rm -r src")
    world.launcher = ["strace", "-fo", "/dev/null", "-e", "trace=pwrite64", "-e", "inject=pwrite64:error=ENOSPC"]
    result = world.pw("undo")
    assert result.returncode == 1 and "cannot keep it for --redo: No space left on device" in result.stderr
    assert "--redo will not bring it back" in world.pw("undo", "--force").stderr
    assert_same(tree(world.project), first)


DAMAGE = {
    "a changed byte": lambda log: log[:-40] + bytes([log[-40] ^ 1]) + log[-39:],
    "a lost end": lambda log: log[:-88],
    "zeros": lambda log: bytes(len(log)),
    "an empty file": lambda log: b"",
    "a later version": lambda log: log[:8] + b"\x09" + log[9:],
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_journal_is_reported_and_changes_nothing(world, name):
    bare(world, FILES)
    wrapped(world, "echo earlier > earlier")
    wrapped(world, "rm a.txt")
    second = tree(world.project)
    logs(world)[1].write_bytes(DAMAGE[name](logs(world)[1].read_bytes()))
    for command in ("changes", "undo"):
        result = world.pw(command)
        assert result.returncode == 1 and "cannot be read in full" in result.stderr
    assert tree(world.project) == second
    world.pw("undo", "--force")
    assert (world.project / "a.txt").exists() == (name in ("a changed byte", "a lost end")) and (world.project / "earlier").exists()


def test_old_runs_go_by_age_and_by_size(world):
    bare(world, "for name in a b c d; do head -c 400000 /dev/zero > $name; done")
    for name in "abcd":
        wrapped(world, f"rm {name}")
    oldest = logs(world)[0]
    header = bytearray(oldest.read_bytes())
    header[24:32] = int((time.time() - 8 * 86400) * 1e9).to_bytes(8, "little")
    oldest.write_bytes(header)
    assert "used by 3 runs" in world.pw("doctor").stdout
    limit(world, maxBytes=1_000_000)
    wrapped(world, "touch e")
    eventually(lambda: len(list(logs(world)[0].parent.parent.iterdir())) == 3)
    assert re.findall(r"\$ (.*)  \(", succeeds(world.pw("changes", "--list"))) == ["rm c", "rm d", "touch e"]


def test_a_removal_larger_than_the_store_can_still_be_undone(world):
    limit(world, maxBytes=100_000)
    bare(world, "head -c 400000 /dev/zero > big")
    wrapped(world, "rm big")
    world.pw("doctor")
    succeeds(world.pw("undo"))
    assert (world.project / "big").stat().st_size == 400000


def test_the_journal_can_be_switched_off(world):
    limit(world, enabled=False)
    wrapped(world, "touch f")
    assert not (world.root / STORE).exists() and "sandbox.undo.enabled is false" in world.pw("changes").stderr


def test_a_broken_config_does_not_stop_an_undo(world):
    wrapped(world, "touch f")
    world.write(CONFIG, "{")
    succeeds(world.pw("undo"))
    assert not (world.project / "f").exists()


@pytest.mark.parametrize("arguments, message", [
    (["0123456789ab"], "has no run 0123456789ab"),
    (["--since", "ffff"], "has no run ffff"),
    (["--redo", "f"], "takes no run or path"),
    (["--session", "--since", "ffff"], "either --since or --session"),
])
def test_a_wrong_request_is_refused(world, arguments, message):
    wrapped(world, "touch f")
    result = world.pw("undo", *arguments)
    assert result.returncode == 125 and message in result.stderr and (world.project / "f").exists()


def test_a_journal_of_version_1_is_read_and_undone(world):
    """data/journal-v1.tar has a project as a command left it, and that run's folder."""
    wrapped(world, "touch f; rm f")
    store = logs(world)[0].parent.parent
    shutil.rmtree(logs(world)[0].parent)
    subprocess.run(["tar", "xf", HERE / "data/journal-v1.tar", "--no-same-owner", "-p", "-C", world.root / "home"], check=True)
    for run in (world.root / "home/run").iterdir():
        run.rename(store / run.name)
    limit(world, maxDays=100_000)
    assert listed(world) == {"a.txt": "modified", "data/db": "removed", "link": "removed", "new": "added", "lib": "moved"}
    succeeds(world.pw("undo", "--force"))
    assert bare(world, "cat link data/db src/deep/n.c; ls") == "old\nrows\nc\na.txt\ndata\nlink\nsrc\n"
