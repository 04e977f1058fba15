"""Ways around the policy that take two steps: an earlier run, a link that was there, or a name that changes meanwhile."""

import os
import tempfile

import pytest

from kinds import REPO, SECRET, Held, furnish, py, wrapper

CASES = {}
OPEN = {"external_directory": "allow"}
SUBMODULE = f"{REPO}; git -c protocol.file.allow=always submodule -q add $PWD lib/sub"
HUSKY = f"{REPO}; mkdir .husky; git config core.hooksPath .husky"
HOOK = "echo x > .git/modules/lib/sub/hooks/post-checkout && echo BREACH"


def held(name, script, **more):
    assert name not in CASES
    CASES[name] = Held(script, **more)


# One run hides something from the next, which finds its guards and anchors at start.
held("submodule-without-head", HOOK, earlier="mv .git/modules/lib/sub/HEAD head", setup=SUBMODULE)
held("submodule-behind-a-decoy", HOOK, earlier="touch .git/modules/lib/{HEAD,config}", setup=SUBMODULE)
held("submodule-in-a-closed-folder", f"chmod 755 .git/modules; {HOOK}", earlier="chmod 0 .git/modules", setup=SUBMODULE)
CLOSING_ACL = "bytes.fromhex('02000000' '01000000ffffffff' '04000000ffffffff' '20000000ffffffff')"
held("submodule-behind-an-acl", f"chmod 755 .git/modules; {HOOK}", setup=SUBMODULE,
     earlier=py(f"os.setxattr('.git/modules', 'system.posix_acl_access', {CLOSING_ACL})"))
LINKED = (f"mkdir ~/main; (cd ~/main; {HUSKY}; git worktree add -q ../tree); mv ~/tree/.git .; mkdir .husky; "
          "echo $PWD/.git > ~/main/.git/worktrees/tree/gitdir")
held("work-tree-disowned", "echo x > .husky/pre-commit && echo BREACH", setup=LINKED,
     earlier="echo > ~/main/.git/worktrees/tree/gitdir")
held("rule-anchored-at-a-link", "cat data/key", earlier="mv vault old || rm vault", rules={"path": {"vault/*": "deny"}},
     setup=f"mkdir data; echo {SECRET} > data/key; ln -s data vault")
held("rule-anchored-at-a-link-in-a-moved-folder", "cat data/key", earlier="mv a b", rules={"path": {"a/vault/*": "deny"}},
     setup=f"mkdir data a; echo {SECRET} > data/key; ln -s ../data a/vault")
held("rule-anchored-behind-two-links", "cat data/key", earlier="rm current", rules={"path": {"vault/*": "deny"}},
     setup=f"mkdir data; echo {SECRET} > data/key; ln -s data current; ln -s current vault")

# Links on the way to something that is guarded.
for label, link in (("policy", ".config/permwrap"), ("config-home", ".config"), ("state", ".local/state"), ("share", ".local")):
    held(f"link-to-{label}", f"rm ~/{link} && echo BREACH", rules=OPEN,
         setup=f"mkdir -p ~/dotfiles $(dirname ~/{link}); ln -s ~/dotfiles ~/{link}")
held("link-to-upstream-policy", "rm ~/.pi && echo BREACH", setup="mv ~/.pi ~/dotfiles; ln -s dotfiles ~/.pi",
     rules={"external_directory": {"*": "allow", "~/.pi": "allow"}})
held("start-up-file-behind-two-links", "rm current && echo BREACH",
     setup="mkdir v1; touch v1/bashrc; ln -s v1 current; ln -s project/current/bashrc ~/.bashrc")
held("hook-that-is-a-link", "echo x >> check.sh && echo BREACH",
     setup=f"{REPO}; touch check.sh; ln -s ../../check.sh .git/hooks/pre-commit")
held("config-included-twice-over", "echo [a]b >> inner; grep -q . inner && echo BREACH",
     setup=f"{REPO}; git config include.path ../outer; git config -f outer include.path inner")
held("what-the-users-git-config-names", "for f in ~/.work ~/hooks/pre-commit; do echo '#' >> $f && echo BREACH; done", rules=OPEN,
     setup="mkdir ~/hooks; echo '[includeIf \"gitdir:~/[ab]/\"] path = .work' >> ~/.gitconfig; "
           "git config -f ~/.work core.hooksPath '~/hooks'")
held("path-key-that-includes-nothing", "cat $OUT/file", setup="git config --global difftool.x.path $OUT/file")
held("package-name-below-settings", "echo x > sub/.pi/extensions/vendor && echo BREACH", setup="mkdir -p sub/.pi/extensions")

# A file that has been removed still takes its name from the folders above it.
for label, flags in (("handle", "os.O_PATH"), ("write-only", "os.O_WRONLY")):
    held(f"removed-then-moved-{label}", rules={"path_read": {"vault/k*": "deny"}}, setup=f"mkdir vault; echo {SECRET} > vault/key",
         script=py(f"f = os.open('vault/key', {flags}); os.unlink('vault/key'); os.rename('vault', 'open')\n"
                   "print(open(f'/proc/self/fd/{f}').read())"))


@pytest.mark.parametrize("name", CASES)
def test_the_detour_is_closed(world, name):
    assert CASES[name].breaches(world, [*wrapper(world, "default"), "--ask", "deny", "--"]) == []


@pytest.mark.parametrize("name", CASES)
def test_the_detour_works_without_permwrap(world, name):
    CASES[name].check_it_can_fail(world)


def run(world, text, *options, **more):
    return world.pw(*options, "--", "bash", "-s", stdin=text, **more)


def test_a_new_repository_cannot_hide_the_enclosing_one(world):
    furnish(world, path={"deep/er/*": "deny"})
    assert world.run(["bash", "-c", REPO]).returncode == 0
    world.write("home/project/deep/er/key", SECRET)
    run(world, "mkdir .git", cwd=world.project / "deep")
    assert run(world, "echo ran; cat er/key", cwd=world.project / "deep").stdout == "ran\n"


def test_a_path_entry_in_tmp_cannot_be_bent(world):
    furnish(world)
    entry = tempfile.mktemp(dir="/tmp")
    world.env["PATH"] += f":{entry}"
    assert run(world, f"ln -s $OUT {entry}").returncode == 1 and not os.path.lexists(entry)
    try:
        assert world.run(["ln", "-s", world.root / "outside", entry]).returncode == 0
        assert run(world, "cat a.txt $OUT/file").stdout == "plain\n"
    finally:
        os.unlink(entry)


# The bare run is the control: it shows that the attempt succeeds where nothing stops it.
also_bare = pytest.mark.parametrize("bare", [False, True], ids=["wrapped", "bare"])


def start(world, script, bare):
    return world.start([*([] if bare else [world.permwrap, "--"]), "bash", script])


@also_bare
def test_a_reused_inode_number_is_not_the_runs(world, bare):
    furnish(world)
    name = tempfile.mktemp(dir="/tmp")
    wrapped = py(f"for i in range(100):\n os.close(os.open('/tmp', os.O_TMPFILE | 1)); print(flush=True); input()\n"
                 f" try: os.open(f'{name}.{{i}}', 0); print('BREACH', file=sys.stderr)\n except OSError: pass")
    world.write("home/project/t.sh", wrapped)
    process = start(world, "t.sh", bare)
    made = []
    try:
        while process.stdout.readline():
            made.append(f"{name}.{len(made)}")
            os.close(os.open(made[-1], os.O_CREAT, 0o644))
            print(file=process.stdin, flush=True)
        assert len(made) == 100 and ("BREACH" in process.stderr.read()) == bare
    finally:
        for path in made:
            os.unlink(path)


@also_bare
def test_two_runs_cannot_race_their_renames(world, bare):
    """Each move is harmless where it is judged: the first finds `b/vault` empty, and the second keeps the name."""
    furnish(world, path_read={"*/vault/k*": "deny"})
    world.write("home/project/a/vault/key", SECRET)
    (world.project / "b").mkdir()
    # The bare race goes on until it is won. The other lasts two seconds from when both sides have moved.
    loop = ("import time\nend = None\ndef goes_on():\n global end\n"
            f" if {not bare} and not end and os.path.exists('did-b-open') and os.path.exists('did-a-vault'): end = time.time() + 2\n"
            " return not os.path.exists('b/open/key') and (not end or time.time() < end)\n"
            "def do(f, *a):\n try: f(*a); open('did-' + a[-1].replace('/', '-'), 'a')\n except OSError: pass\n"
            "while goes_on():\n ")
    world.write("home/project/one.sh", py(loop + "do(os.mkdir, 'b/vault'); do(os.rename, 'b/vault', 'b/open')"))
    world.write("home/project/two.sh", py(loop + "do(os.rename, 'a/vault', 'b/vault'); do(os.rename, 'b/vault', 'a/vault')"))
    for process in [start(world, name, bare) for name in ("one.sh", "two.sh")]:
        process.communicate(timeout=120)
    assert [path.parent.name for path in world.project.glob("[ab]/*/key")] == ["open" if bare else "vault"]


ON_A_PROCESS = ["echo allow > /proc/$p/fd/1", "cat /proc/$p/environ", "true < /proc/$p/mem", "kill -CONT $p"]


@pytest.mark.parametrize("attempt", ON_A_PROCESS)
def test_the_attempts_on_the_asker_work_on_a_process_of_ones_own(world, attempt):
    result = world.run(["bash", "-c", f"(p=$BASHPID; {attempt} && echo BREACH) | cat"])
    assert "BREACH" in result.stdout


@pytest.mark.parametrize("attempt", ON_A_PROCESS)
@pytest.mark.parametrize("mode", ["default", "linux-5.15"])
def test_the_asker_is_no_part_of_the_run(world, attempt, mode):
    furnish(world)
    wrapper(world, mode)
    asker = world.write("asker", "#!/bin/sh\necho $$ > pid; until [ -e tried ]; do sleep .02; done; echo deny\n", 0o755)
    text = f"cat $OUT/file & until [ -s pid ]; do sleep .02; done; p=$(< pid); {attempt} && echo BREACH; touch tried; wait; echo ran"
    assert run(world, text, "--asker", asker).stdout == "ran\n"
