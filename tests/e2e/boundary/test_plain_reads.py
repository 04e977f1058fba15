"""A read that is judged by name, or remembered, gets the answer that a fresh look would give."""

import os
import subprocess

import pytest

from kinds import POLICY, SECRET, furnish, py
from world import GLOBAL

SYSTEM = "/usr/local/etc"  # What is world-readable there is in the baseline.


@pytest.fixture
def system(world):
    """A scratch folder that the run sees as SYSTEM."""
    if os.geteuid() != 0 or world.user or subprocess.run(["unshare", "-m", "test", "-d", SYSTEM]).returncode:
        pytest.skip("needs root and a mount namespace")
    furnish(world)
    folder = world.write("system/file", "plain\n", 0o644).parent
    (folder / "link").symlink_to("file")
    world.launcher = ["unshare", "-m", "sh", "-c", f'mount --bind {folder} {SYSTEM} && exec "$@"', "-"]
    return folder


def close_file(world, folder):
    (folder / "file").chmod(0o600)
    (folder / "file").write_text(SECRET)


def bend_link(world, folder):
    (folder / "link").unlink()
    (folder / "link").symlink_to(world.root / "outside/file")


def move_file_out(world, folder):
    (folder / "closed").mkdir(0o700)
    (folder / "file").rename(folder / "closed/file")
    (folder / "closed/file").write_text(SECRET)
    (folder / "file").symlink_to("closed/file")


@pytest.mark.parametrize("change", [close_file, bend_link, move_file_out])
def test_a_system_file_is_judged_again_once_it_changes(world, system, change):
    world.write("home/project/t.sh", f"cat {SYSTEM}/link {SYSTEM}/link; echo closed; read; cat {SYSTEM}/link")
    process = world.start([*world.launcher, world.permwrap, "--ask", "deny", "--", "bash", "t.sh"])
    assert [process.stdout.readline() for _ in range(3)] == ["plain\n", "plain\n", "closed\n"]
    change(world, system)
    out, err = process.communicate("\n", timeout=30)
    assert out == "" and "Permission denied" in err


def test_what_one_command_may_read_is_not_remembered_for_another(world, system):
    world.write(GLOBAL, {"permission": {**POLICY, "path": {f"{SYSTEM}/file": "deny"}}})
    world.write("home/.config/permwrap/config.json", {"commands": {"head *": {"path": {f"{SYSTEM}/file": "allow"}}}})
    world.write("home/project/t.sh", f"head {SYSTEM}/file; head {SYSTEM}/file; cat {SYSTEM}/file")
    result = world.pw("--", "bash", "t.sh")
    assert result.stdout == "plain\n" * 2 and "Permission denied" in result.stderr


def test_a_rule_on_one_name_of_a_system_file_holds_after_another_was_read(world, system):
    world.write(GLOBAL, {"permission": {**POLICY, "path": {f"{SYSTEM}/lin?": "deny"}}})
    world.write("home/project/t.sh", f"cat {SYSTEM}/file {SYSTEM}/file {SYSTEM}/link")
    result = world.pw("--", "bash", "t.sh")
    assert result.stdout == "plain\n" * 2 and "Permission denied" in result.stderr


def test_nothing_is_remembered_of_a_project_below_usr(world, system):
    world.write(GLOBAL, {"permission": {"*": "allow", "path_read": {"secrets/*": "deny"}}})
    world.write("system/d/f", "plain\n")
    world.write("system/t.sh", f"cat {SYSTEM}/l/f {SYSTEM}/l/f; mv d secrets; ln -sfn secrets l; cat {SYSTEM}/l/f")
    (system / "l").symlink_to("d")
    result = world.pw("--project", SYSTEM, "-c", f"cd {SYSTEM}; bash t.sh")
    assert result.stdout == "plain\n" * 2 and "f: Permission denied" in result.stderr


@pytest.mark.parametrize("text", ["grep -r . deep a.txt", "folder=deep; grep -r . $folder a.txt"])
def test_another_spelling_is_refused_in_a_project_that_folds_case(world, tools, text):
    furnish(world, secrets=False)
    world.write("home/project/deep/x.ENV", SECRET)
    assert SECRET in world.pw("-c", text).stdout
    world.env["LD_PRELOAD"] = str(tools / "libcasefold.so")
    result = world.pw("-c", text)
    assert result.stdout == "a.txt:plain\n" and "may ignore case" in result.stderr


def test_a_command_cannot_make_a_folder_fold_case(world):
    furnish(world, secrets=False)
    result = world.pw("-c", "mkdir d; " + py("fcntl.ioctl(os.open('d', 0), 0x40086602, (1 << 30).to_bytes(8, 'little'))"))
    assert "PermissionError" in result.stderr and "other spellings" in result.stderr
