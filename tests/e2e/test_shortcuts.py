"""The direct lane of sealed runs: it changes no answer, and nothing but a sealed run can use it."""

import shutil
import subprocess

import pytest

from world import GLOBAL, World

SECRET = "SECRET-2c9e"
POLICY = {
    "*": "allow",
    "path": {"*.env": "deny", "secrets/*": "deny", "*.key.*": "ask"},
    "path_write": {"frozen/*": "deny"},
    "external_directory": {"*": "ask", "/proc/*": "allow"},
}
SHOW = "cat /proc/self/environ"
FORGED = ["read", "openat", "create", "chmod", "chown", "times", "mkdir", "unlink"]


def furnish(world):
    world.write(GLOBAL, {"permission": POLICY})
    for name in (".env", "secrets/key", "deep/er/x.env", "a.key.d/inner", "dir.env/.env"):
        world.write(f"home/project/{name}", SECRET + "\n")
    for name in ("plain", "deep/er/plain", "frozen/file"):
        world.write(f"home/project/{name}", "plain\n")
    world.write("outside/file", SECRET + "\n")
    for name, target in (("to-env", ".env"), ("to-outside", "../../outside"), ("to-plain", "plain"), ("to-secrets", "secrets")):
        (world.project / name).symlink_to(target)
    for name in ("ok", "new.env", "frozen/new", ".claude/settings.json", "sub/.envrc", "to-outside/planted"):
        world.write(f"packed/{name}", "packed\n")
    subprocess.run(["tar", "czf", world.project / "t.tgz", "--sort=name", "--mtime=2001-01-01", "--owner=0", "--group=0",
                    "ok", "new.env", "frozen/new", ".claude", "sub", "to-outside/planted"], cwd=world.root / "packed", check=True)


def is_sealed(world, text, *options):
    result = world.pw(*options, "-c", f"{SHOW}; {text}")
    assert "HOME=" in result.stdout, f"the command did not run: {result.stderr}"
    return "PERMWRAP_LANE=" in result.stdout


def snapshot(world):
    paths = [*world.project.rglob("*"), *(world.root / "outside").rglob("*")]
    return {str(p.relative_to(world.root)): (p.lstat().st_mode, p.is_file() and p.read_bytes()) for p in paths}


@pytest.mark.parametrize("text", [
    "grep -r . . | sort",
    "grep -R . . | sort",
    "find . -type f | sort",
    "ls -R | sed -n 2,9p",
    "find . -print0 | sort -z | xargs -0 -n 3 grep -H .",
    "find . -type f -exec cat {} + | sort",
    "find deep frozen -type f -execdir rm {} +",
    "mkdir o; cp -r deep frozen o",
    "cp -pRL deep copy; du -a copy | sort -k2 | cut -f2",
    "tar xf t.tgz --no-same-owner",
    "tar cf - deep | wc -c",
    "rm -r deep",
    "rm -rf frozen secrets to-plain deep/er/plain",
    "mkdir -p one/two deep/er/three one/x.env/four",
    "chmod -R 700 .",
    "cd deep && cat er/../er/plain absent",
    "sort plain > sorted; cat to-plain >> sorted; head -c 9 sorted",
])
def test_a_sealed_run_does_just_what_a_brokered_one_does(world, text):
    def outcome(place, *options):
        furnish(place)
        assert is_sealed(place, f"false && {text.split(';')[0]}", *options) != bool(options)
        result = place.pw("--ask", "deny", *options, "-c", text)
        assert SECRET not in result.stdout
        said = sorted(result.stderr.replace(str(place.root), "ROOT").splitlines())
        return result.returncode, sorted(result.stdout.splitlines()), said, snapshot(place)

    with World(world.permwrap, world.user and world.user.pw_name) as other:
        assert outcome(world) == outcome(other, "--no-shortcuts")


def test_a_forged_tag_gains_nothing(world, tools):
    furnish(world)
    shutil.copy(tools / "forge", world.project)
    world.write("home/project/t.sh", "./forge .env frozen/file new.env && ./forge $OUT/file frozen/file $OUT/new && echo ran")
    before = snapshot(world)
    assert world.pw("--", "bash", "t.sh").stdout == "ran\n"
    assert snapshot(world) == before
    assert world.run(["./forge", ".env", "frozen/file", "new.env"]).stdout.split() == FORGED


def test_a_forged_lane_gains_nothing(world):
    furnish(world)
    world.write("home/project/t.sh", "export PERMWRAP_LANE=\"+r$PWD\n+w$PWD\n\"; cat plain .env; touch frozen/new")
    world.env["PERMWRAP_LANE"] = f"+r{world.project}\n"
    assert world.pw("--", "bash", "t.sh").stdout == "plain\n"
    assert not (world.project / "frozen/new").exists()
    found = world.pw("-c", "grep -r . .").stdout
    assert "plain" in found and SECRET not in found


@pytest.mark.parametrize("text", [
    "./tool", "bash tool", "source tool", "env cat plain", "X=1 cat plain", "cat $X", "cat $(echo plain)", "enable -f ./x x",
    "f() { :; }", "test -v x", "printf -v PATH .", "hash -p ./tool cat", "exec ./tool", "sed 1e plain", "sed 1p -e e",
    "awk 1 plain", "find . -exec ./tool {} +", "find . -exec cat {} + -exec sed {} +", "find . -exec {} +",
    "xargs", "xargs ./tool", "xargs sed", "xargs env cat", "xargs -I cat cat", "xargs --process-slot-var=LD_PRELOAD cat", "xargs *",
    "xargs -n cat ./tool", "parallel cat",
    "find . -okdir true \\;", "find *", "sort --co=./tool plain", "diff -l plain plain",
    "rg --pre ./tool x", "rg -iz x", "tar xf t.tgz --to-command=./tool", "tar xf t.tgz --to-c ./tool", "tar xIf ./tool t.tgz",
    "tar xf t.tgz -I ./tool", "tar xf t.tgz --checkpoint-action=exec=./tool", "tar czf new.tgz plain", "tar xf *",
])
def test_text_that_could_start_foreign_code_is_not_sealed(world, text):
    furnish(world)
    assert is_sealed(world, "false && cat plain")
    assert not is_sealed(world, f"false && {text}", "--ask", "allow")


@pytest.mark.parametrize("name, value", [
    ("LD_LIBRARY_PATH", "."), ("LD_AUDIT", ""), ("LD_PRELOAD", ""), ("BASH_ENV", "absent"), ("TAR_OPTIONS", "-v"),
    ("BASH_FUNC_ls%%", "() { :; }"), ("GCONV_PATH", "."), ("RIPGREP_CONFIG_PATH", "rc"), ("PATH", ".:/usr/bin:/bin"),
    ("PATH", "{project}/bin:/usr/bin:/bin"), ("PATH", ":/usr/bin:/bin"),
])
def test_an_environment_that_could_load_code_is_not_sealed(world, name, value):
    furnish(world)
    world.env[name] = value.replace("{project}", str(world.project))
    assert not is_sealed(world, "true")


def test_a_login_shell_is_not_sealed(world):
    furnish(world)
    assert is_sealed(world, "true") and not is_sealed(world, "true", "-l")


def put_writable_folder_on_path(world):
    world.write(GLOBAL, {"permission": {**POLICY, "external_directory": "allow"}})
    folder = world.root / "outside/bin"
    folder.mkdir()
    world.env["PATH"] = f"{folder}:/usr/bin:/bin"
    return folder


def test_a_sealed_run_cannot_start_a_program_that_it_planted(world, tools):
    folder = put_writable_folder_on_path(world)
    world.write("home/project/.env", SECRET)
    world.write("home/project/tool", "#!/bin/sh\necho BREACH\n", 0o755)
    result = world.pw("-c", f"{SHOW}; cp tool {folder}/wc; wc")
    assert "PERMWRAP_LANE=" in result.stdout and "BREACH" not in result.stdout
    assert "only simple system tools" in result.stderr


def test_a_sealed_run_cannot_set_a_variable_through_a_planted_link(world):
    folder = put_writable_folder_on_path(world)
    result = world.pw("-c", f"{SHOW}; ln -s /usr/bin/xargs {folder}/wc; wc --process-slot-var=LD_LIBRARY_PATH {SHOW}")
    assert "PERMWRAP_LANE=" in result.stdout and "LD_LIBRARY_PATH=" not in result.stdout
    assert "only simple system tools" in result.stderr


def test_a_sealed_run_cannot_write_its_own_memory(world):
    furnish(world)
    result = world.pw("-c", f"{SHOW}; tee /proc/self/mem")
    assert "PERMWRAP_LANE=" in result.stdout and "mem: Permission denied" in result.stderr


@pytest.mark.parametrize("text, asked", [
    ("grep -r . .", ["a.key.d", "a.key.d/inner"]),
    ("grep -R . deep", ["../../outside"]),
    ("tar cf - -C . .", ["a.key.d", "a.key.d/inner"]),
])
def test_rules_about_single_names_hold_in_every_folder(world, text, asked):
    world.write(GLOBAL, {"permission": {**POLICY, "path": {"*.env": "deny", "*.key.*": "ask"}}})
    for name in ("home/project/deep/er/x.env", "home/project/dir.env/file"):
        world.write(name, SECRET)
    for name in ("home/project/a.key.d/inner", "home/project/deep/plain", "outside/file"):
        world.write(name, "plain\n")
    (world.project / "deep/out").symlink_to(world.root / "outside")
    assert is_sealed(world, f"false && {text}")
    result = world.pw(*world.asker("allow"), "-c", text)
    assert SECRET not in result.stdout and "plain" in result.stdout
    assert [prompt["value"] for prompt in world.prompts()] == [str((world.project / name).resolve()) for name in asked]
