"""Undo and redo bring back ACLs and extended attributes."""

import os
import struct

import pytest

from test_undo import bare, store_elsewhere, wrapped  # noqa: F401
from trees import succeeds

NOBODY = 2**32 - 1
# The owner, user 4711, the group, the mask and others, as setfacl writes them.
ACL = struct.pack("<I" + "HHI" * 5, 2, 1, 7, NOBODY, 2, 5, 4711, 4, 5, NOBODY, 16, 5, NOBODY, 32, 0, NOBODY).hex()
XATTR = """import os, sys
path, name, *value = sys.argv[1:]
os.setxattr(path, name, bytes.fromhex(*value)) if value else os.removexattr(path, name)
"""
FILES = f"""mkdir d; echo a > f; echo a > plain; echo a > d/g; echo a > closed
for name in f d d/g closed; do xattr $name user.a 00ff0a; xattr $name user.empty ''; done
xattr f system.posix_acl_access {ACL}; xattr d system.posix_acl_default {ACL}; chmod 444 closed"""
COMMANDS = {
    "a value is changed": "xattr f user.a 01",
    "the first is added": "xattr plain user.b 01",
    "one is removed": "xattr d user.a; xattr f system.posix_acl_access",
    "an ACL is added, with its mode": f"xattr plain system.posix_acl_access {ACL}; xattr d system.posix_acl_access {ACL}",
    "the mode is changed first": "chmod 700 f; xattr f user.a 01",
    "on a file that may not be written": "chmod u+w closed; xattr closed user.a 01; chmod u-w closed",
    "the folder is removed": "rm -r d",
    "the folder is made anew": "rm -r d; mkdir d",
    "a file is written and removed": "echo b >> f; echo b >> d/g; rm f d/g",
    "a file is changed and removed": "xattr f user.b 01; rm -f f closed",
    "a file is replaced": "echo b > new; mv new f",
    "a file is changed and moved": "xattr f user.a 01; mv f d/f",
}


def attributes(world):
    return {str(path.relative_to(world.project)): (oct(path.stat().st_mode), {name: os.getxattr(path, name) for name in os.listxattr(path)})
            for path in world.project.rglob("*")}


@pytest.fixture(autouse=True)
def files(world):
    try:
        os.setxattr(world.root / "outside", "user.a", b"")
        os.setxattr(world.root / "outside", "system.posix_acl_default", bytes.fromhex(ACL))
    except OSError:
        pytest.skip("the scratch folder's file system lacks attributes or ACLs")
    world.write("home/tools/bin/xattr", f"#!/usr/bin/python3 -S\n{XATTR}", 0o755)
    world.env["PATH"] = f"{world.root}/home/tools/bin:{world.env['PATH']}"
    bare(world, FILES)


def undo_and_redo(world, script):
    before = attributes(world)
    wrapped(world, script)
    after = attributes(world)
    assert after != before
    for arguments, expected in (([], before), (["--redo"], after), ([], before)):
        succeeds(world.pw("undo", *arguments))
        assert attributes(world) == expected, arguments


@pytest.mark.parametrize("name", COMMANDS)
def test_attributes_come_back(world, name):
    undo_and_redo(world, COMMANDS[name])


def test_attributes_come_back_with_a_copy(world, store_elsewhere):  # noqa: F811
    undo_and_redo(world, "rm -rf f d closed")


def test_setting_the_same_value_is_no_change(world):
    wrapped(world, "xattr f user.a 00ff0a")
    assert "no changes" in world.pw("changes").stderr


def test_undoing_a_write_keeps_an_attribute_that_was_added_since(world):
    wrapped(world, "echo b > f")
    bare(world, "xattr f user.later 01")
    succeeds(world.pw("undo"))
    assert (world.project / "f").read_text() == "a\n" and os.getxattr(world.project / "f", "user.later") == b"\1"
