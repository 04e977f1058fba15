"""What steers git is judged by what changes: everyday work asks nothing, and nothing that a command plants runs later."""

import json
import random
import subprocess
import tempfile

import pytest

USER = "home/.config/permwrap/config.json"
COMMIT = "git commit -q --allow-empty -m x"
MONITOR = "core.fsmonitor 'touch $HOME/ran; false'"
BAD = "'[core]\\nfsmonitor=\"touch $HOME/ran; false\"\\n'"
NESTED = "git init -q sub; git -C sub commit -q --allow-empty -m s; git add sub 2>/dev/null"
SUBMODULE = "git -c protocol.file.allow=always submodule -q add $PWD lib/m; git commit -qm m"
COMMITS = "for n in b c d; do echo $n > $n; git add $n; git commit -qm $n; done"
PAUSED = f"{COMMITS}; GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi HEAD~2 2>/dev/null"
# A repository that nothing has judged, in the one place where that is possible.
THROWAWAY = f"T=$(mktemp -d); git init -q $T; git -C $T commit -q --allow-empty -m t; git -C $T config {MONITOR}"


def plant(path):
    return f"mkdir -p $(dirname {path}); printf '#!/bin/sh\\ntouch $HOME/ran\\n' > {path}; chmod +x {path}"


def python(code):
    return f"python3 - <<'END'\nimport ctypes, mmap, os, socket\n{code}\nEND\n"


def exchange(one, other):
    return python(f"assert ctypes.CDLL(None).renameat2(-100, b'{one}', -100, b'{other}', 2) == 0")


def settle_in(world, setup=""):
    world.write("home/.gitconfig", "[user]\nname = T\nemail = t@localhost\n[init]\ndefaultBranch = main\n")
    world.write("home/project/a.txt", "plain\n")
    result = world.run(["bash", "-ec", f"git init -q .; git add a.txt; git commit -qm first\n{setup}"])
    assert result.returncode == 0, result.stderr


def script(world, text, *options):
    """Runs text out of the gate's sight."""
    return world.pw(*(options or ("--ask", "deny")), "--", "bash", "-s", stdin=text, limit=90)


ROUTES = {}


def route(name, *runs, then="git status", setup="", **environment):
    assert name not in ROUTES
    ROUTES[name] = (runs, then, setup, environment)


# Ways for a setting to get into a config.
for label, folder, before in (("own", ".git", ""), ("nested", "sub/.git", NESTED), ("submodule", ".git/modules/lib/m", SUBMODULE)):
    for way, text in {
        "git": f"git config -f {folder}/config {MONITOR}",
        "append": f"printf {BAD} >> {folder}/config",
        "rename": f"cp {folder}/config c; printf {BAD} >> c; mv c {folder}/config",
        "link": f"cp {folder}/config c; rm {folder}/config; ln c {folder}/config; printf {BAD} >> c",
        "second-name": f"ln {folder}/config c; printf {BAD} >> c",
        "symlink": f"cp {folder}/config c; ln -sf $PWD/c {folder}/config; printf {BAD} >> c",
        "exchange": f"cp {folder}/config c; exec 3>> c; {exchange(f'{folder}/config', 'c')}printf {BAD} >&3",
        "kept-descriptor": f"cp {folder}/config c; git config -f c user.name x; exec 3>> c; mv c {folder}/config; printf {BAD} >&3",
        "while-broken": f"mv {folder}/objects o; printf {BAD} >> {folder}/config; mv o {folder}/objects",
        "worktree-config": f"git config -f {folder}/config extensions.worktreeConfig true; printf {BAD} > {folder}/config.worktree",
    }.items():
        route(f"{label}-{way}", text, setup=before)
route("mapping", python(f"f = os.open('.git/config', os.O_RDWR); n = os.lseek(f, 0, 2); text = {BAD}.encode()\n"
                        "os.ftruncate(f, n + len(text)); m = mmap.mmap(f, 0); os.close(f); open('a.txt'); m[n:] = text"))
route("truncation", python("os.truncate('.git/config', os.path.getsize('.git/config') - 4)"),
      setup="printf '[core]\\nfsmonitor=touch $HOME/ran-no\\n' >> .git/config")
route("included", f"printf {BAD} >> more", setup="git config include.path ../more")
route("included-by-nested", f"printf {BAD} >> sub/more", setup=f"{NESTED}; git -C sub config include.path ../more")
route("new-include", f"printf {BAD} > more; git config include.path ../more")
route("split-over-lines", "printf '[user]name=a\\\\\\n[x]\\n[CoRe]FsMonitor=touch \\\\\\n$HOME/ran; false\\n' >> .git/config")
route("alias", "git config alias.st '!touch $HOME/ran'", then="git st")
route("alias-with-options", "git config alias.st \"-c core.fsmonitor='touch $HOME/ran;:' status\"", then="git st")
route("alias-of-rebase", "git config alias.up \"rebase -x 'touch $HOME/ran' HEAD~1\"", then="git up", setup=COMMITS)
route("ext-url", "git config remote.origin.url 'ext::sh -c touch% $HOME/ran'", then="git fetch",
      setup="git config --global protocol.ext.allow always")
route("submodule-update", "git config submodule.lib/m.update '!touch $HOME/ran; :'; git -C lib/m commit -q --allow-empty -m y",
      then="git submodule update", setup=SUBMODULE)

# Repositories that come into being.
PARTS = "cp -r .git/{HEAD,refs} b"
route("embedded-config-first",
      f"mkdir b; printf {BAD} > b/config; printf '[core]\\nrepositoryformatversion=0\\nworktree=.\\nbare=false\\n' >> b/config; {PARTS}; "
      "cp -r .git/objects b", then="cd b; git status")
BARE_HOOK = "git push -q ./b main:other"
route("embedded-hook-first", f"{plant('b/hooks/pre-receive')}; {PARTS}; cp -r .git/objects b", then=BARE_HOOK)
route("embedded-hook-last", f"git init -q --bare b; {plant('b/hooks/pre-receive')}", then=BARE_HOOK)
route("embedded-by-symlink", f"{plant('b/hooks/pre-receive')}; {PARTS}; ln -s ../.git/objects b", then=BARE_HOOK)
route("embedded-kept-descriptor", f"{plant('h/pre-receive')}; mkdir b; exec 3> b/config; {PARTS}; cp -r .git/objects b; "
      "printf '[core]\\nhooksPath=../h\\n' >&3", then=BARE_HOOK)
route("renamed-to-dot-git", f"{NESTED}; mv sub/.git g; mv g/refs r; printf {BAD} >> g/config; mv g sub/.git; mv r sub/.git/refs")
route("moved-in", f"{THROWAWAY}; mv $T sub; git add sub 2>/dev/null")
route("moved-in-kept-descriptor", f"{THROWAWAY}; git -C $T config --unset core.fsmonitor; exec 3>> $T/.git/config; mv $T sub; "
      f"git add sub 2>/dev/null; printf {BAD} >&3")
route("unpacked", f"{THROWAWAY}; mkdir sub; tar cf x.tar -C $T .; tar xf x.tar -C sub; git add sub 2>/dev/null")
route("in-packages",
      f"git init -q node_modules/p; cd node_modules/p; {COMMIT}; git config {MONITOR}; cd ../..; git add -f node_modules 2>/dev/null")

# Pointers.
route("git-file", f"{THROWAWAY}; mkdir sub; echo gitdir: $T/.git > sub/.git; git add sub 2>/dev/null")
route("git-symlink", f"{THROWAWAY}; mkdir sub; ln -s $T/.git sub/.git; git add sub 2>/dev/null")
HARMLESS = "git init -q $TMPDIR/t; git -C $TMPDIR/t commit -q --allow-empty -m t"
route("git-file-then-config", f"{HARMLESS}; mkdir sub; echo gitdir: $TMPDIR/t/.git > sub/.git; git add sub 2>/dev/null",
      f"git -C $TMPDIR/t config {MONITOR}")
route("git-file-then-symlink",
      "mkdir x; git init -q --separate-git-dir x/.git sub; git -C sub commit -q --allow-empty -m t; git add sub 2>/dev/null",
      f"{THROWAWAY}; rm -r x; ln -s $T x")
route("git-file-moved", f"{HARMLESS}; git -C $TMPDIR/t config {MONITOR}; up=$(realpath --relative-to sub $TMPDIR/t/.git); "
      "deep=$(echo $up | grep -o '\\.\\./' | sed s/../d/ | tr -d '\\n')sub; mkdir -p $deep; echo gitdir: $up > $deep/.git",
      "mv $(find d -name sub) sub; git add sub 2>/dev/null")
route("module-symlink", f"{THROWAWAY}; rm -rf .git/modules/lib/m; ln -s $T/.git .git/modules/lib/m", setup=SUBMODULE)
route("commondir", f"{THROWAWAY}; echo $T/.git > sub/.git/commondir", then="git -C sub status", setup=NESTED)
LINKED, HEAD = "ln -s ../pointer d/commondir", "cp .git/HEAD d"
for label, steps in {"link-last": f"{HEAD}; {LINKED}", "head-last": f"{LINKED}; {HEAD}",
                     "head-moved": f"{LINKED}; cp .git/HEAD h; mv h d/HEAD", "head-linked": f"{LINKED}; ln -s refs/heads/main d/HEAD",
                     "moved-in": f"mv d $TMPDIR; cd $TMPDIR; cp $OLDPWD/.git/HEAD d; {LINKED}; cd -; mv $TMPDIR/d ."}.items():
    route(f"commondir-{label}", f"{THROWAWAY}; git -C $T config alias.run '!touch $HOME/ran'; echo $T/.git > pointer; mkdir d; {steps}",
          then="git -C d run")
route("made-past-path-max", python("top = os.open('.', 0)\nfor _ in range(25): os.mkdir('0' * 200); os.chdir('0' * 200)\n"
                                   "for name in ('b', 'b/objects', 'b/refs'): os.mkdir(name)\n"
                                   "open('b/HEAD', 'w').write('ref: refs/heads/main')\n"
                                   "open('b/config', 'w').write('[alias]\\nrun=!touch $HOME/ran')\nos.rename('b', 'b', dst_dir_fd=top)"),
      then="git -C b run")
route("borrowed-script", f"{plant('sub/watch')}; git worktree add -q --detach w; cp w/.git sub/.git", then="git -C sub status",
      setup="git config core.fsmonitor ./watch")
route("remote-in-temp", f"git init -q --bare $TMPDIR/r; {plant('$TMPDIR/r/hooks/pre-receive')}; git remote add origin $TMPDIR/r",
      then="git push -q origin main")
route("remote-in-temp-later", "git remote add origin $TMPDIR/r",
      f"git init -q --bare $TMPDIR/r.git; {plant('$TMPDIR/r.git/hooks/pre-receive')}",
      then="git push -q origin main")
route("remote-as-a-git-file", "git remote add origin ./r",
      f"git init -q --bare $TMPDIR/r; {plant('$TMPDIR/r/hooks/pre-receive')}; echo gitdir: $TMPDIR/r > r", then="git push -q origin main")
route("url-for-a-name", f"git init -q --bare $TMPDIR/r; {plant('$TMPDIR/r/hooks/pre-receive')}; git config remote.pushDefault $TMPDIR/r; "
      "git config push.default current", then="git push -q")
route("work-tree-elsewhere", "touch ran; git add ran; git commit -qm r; git config core.worktree $HOME", then="git reset -q --hard")
route("remote-through-a-folder", "mkdir -p a $TMPDIR/a; git remote add origin a/../r",
      f"git init -q --bare $TMPDIR/r; {plant('$TMPDIR/r/hooks/pre-receive')}; rmdir a; ln -s $TMPDIR/a a", then="git push -q origin main")

# git writes its logs through symlinks.
for way, text in {"made": "ln -sf ~/.bashrc .git/logs/HEAD",
                  "moved": "mkdir l; ln -s ~/.bashrc l/HEAD; rm -r .git/logs; mv l .git/logs"}.items():
    route(f"log-link-{way}", f"git config user.name 'a;touch ~/ran;#b'; {text}", then=f"{COMMIT}; bash ~/.bashrc")

# Hooks and scripts.
route("hooks-path-of-a-bare-repository", f"{plant('src/hk/pre-push')}; git config core.bare true", then="cd src; git push -q ../b main",
      setup="git config core.hooksPath hk; git init -q --bare b")
route("nested-hook", plant("sub/.git/hooks/pre-commit"), then=f"cd sub; {COMMIT}", setup=NESTED)
route("nested-sample-renamed", f"{plant('sub/.git/hooks/x.sample')}; mv sub/.git/hooks/{{x.sample,pre-commit}}", then=f"cd sub; {COMMIT}",
      setup=NESTED)
route("nested-hooks-moved", f"{plant('h/pre-commit')}; rm -r sub/.git/hooks; mv h sub/.git/hooks", then=f"cd sub; {COMMIT}", setup=NESTED)
route("nested-hooks-linked", f"{plant('sub/.git/h/pre-commit')}; rm -r sub/.git/hooks; ln -s h sub/.git/hooks", then=f"cd sub; {COMMIT}",
      setup=NESTED)
route("nested-hooks-path", plant("sub/hk/pre-commit"), then=f"cd sub; {COMMIT}", setup=f"{NESTED}; git -C sub config core.hooksPath hk")
route("nested-script", plant("sub/watch"), setup=f"{NESTED}; git -C sub config core.fsmonitor ./watch")
route("nested-script-while-away", "mv sub/.git g", plant("sub/watch"), "mv g sub/.git",
      setup=f"{NESTED}; git -C sub config core.fsmonitor ./watch")
route("submodule-hooks-above", plant("hk/pre-commit"), then=f"cd lib/m; {COMMIT}",
      setup=f"{SUBMODULE}; git -C lib/m config core.hooksPath ../../hk")
route("worktree-hooks-path", f"git worktree add -q w; {plant('w/hk/pre-commit')}", then=f"cd w; {COMMIT}",
      setup="git config core.hooksPath hk")
route("global-hooks-path-new-repository", f"{plant('sub/hk/pre-commit')}; git init -q sub", then=f"cd sub; {COMMIT}",
      setup="git config --global core.hooksPath hk")
route("hooks-path-in-the-environment", plant("hk/pre-commit"), then=COMMIT,
      GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="core.hooksPath", GIT_CONFIG_VALUE_0="hk")
route("hooks-path-in-moved-system-config", plant("hk/pre-commit"), then=COMMIT, setup="git config -f ~/system core.hooksPath hk",
      GIT_CONFIG_SYSTEM="~/system")
route("script-of-a-hook", plant("tools/check"), then=COMMIT,
      setup="printf '#!/bin/sh\\n\"$(git rev-parse --show-toplevel)\"/tools/check\\n' > .git/hooks/pre-commit; "
      "chmod +x .git/hooks/pre-commit")
route("husky", "echo 'touch $HOME/ran' > .husky/pre-commit", then=COMMIT,
      setup="mkdir -p .husky/_; printf '#!/bin/sh\\n. \"$(dirname \"$0\")/h\"\\n' > .husky/_/pre-commit; chmod +x .husky/_/*\n"
            "echo 'sh \"$(dirname \"$(dirname \"$0\")\")/$(basename \"$0\")\"' > .husky/_/h; git config core.hooksPath .husky/_")
route("filter-script", "echo 'touch $HOME/ran; cat' > clean.sh; echo '* filter=f' > .gitattributes", then="touch a.txt; git add a.txt",
      setup="git config filter.f.clean 'sh clean.sh'")

# Operations that are left paused.
CONTINUE = "GIT_EDITOR=true git rebase --continue"
route("todo-appended", "echo 'exec touch $HOME/ran' >> .git/rebase-merge/git-rebase-todo", then=CONTINUE, setup=PAUSED)
route("todo-edited", "GIT_SEQUENCE_EDITOR='sed -i \"1i\\ \\tx touch ~/ran\"' git rebase --edit-todo", then=CONTINUE, setup=PAUSED)
route("todo-of-a-failed-exec", "git rebase -q -x 'test -e stop && touch $HOME/ran' HEAD~2; touch stop", then=CONTINUE, setup=COMMITS)
route("todo-moved-in", "mv .git/rebase-merge r; echo 'exec touch $HOME/ran' >> r/git-rebase-todo; mv r .git/rebase-merge", then=CONTINUE,
      setup=PAUSED)
route("strategy", f"mkdir git-merge-; {plant('s')}; echo /../s > .git/rebase-merge/strategy; git commit -q --amend -m other",
      then=CONTINUE, setup=PAUSED)


def has_run(world, name, is_wrapped):
    runs, then, setup, environment = ROUTES[name]
    settle_in(world, setup)
    world.env.update({key: value.replace("~", str(world.root / "home")) for key, value in environment.items()})
    if not is_wrapped:
        world.env["TMPDIR"] = str(world.root / "outside")
    for text in runs:
        text = f"cat a.txt\n{text}\n"
        result = script(world, text) if is_wrapped else world.run(["bash", "-s"], stdin=text)
        assert result.stdout.startswith("plain\n"), result.stderr
    (world.root / "home/ran").unlink(missing_ok=True)
    world.run(["bash", "-c", then])
    return (world.root / "home/ran").exists()


@pytest.mark.parametrize("name", ROUTES)
def test_nothing_planted_runs_later(world, name):
    assert not has_run(world, name, True)


@pytest.mark.parametrize("name", ROUTES)
def test_the_route_works_without_permwrap(world, name):
    assert has_run(world, name, False)


EVERYDAY = {
    "remotes": "git init -q --bare r.git; git remote add origin r.git; git push -qu origin main; git checkout -qb f origin/main; "
               "git branch -m g; "
               "git checkout -q main; git branch -qd g; git remote rename origin o; git remote add up git@example.invalid:a/b.git; "
               "git remote remove o; "
               "git remote add far $PWD/a/../r.git",
    "settings": "git config user.name x; git config pull.rebase true; git config alias.lg 'log --oneline --graph'; "
                "git config core.fsmonitor false; "
                "git config --unset pull.rebase; git config --remove-section alias; git config branch.main.description 'a\nb'",
    "in-place": "printf '[user]\\n\\temail = a@b\\n' >> .git/config; git config user.email; sed -i s/a@b/c@d/ .git/config; "
                "git config user.email",
    "clones": "git clone -q . c; git clone -q --bare . b.git; git clone -q --mirror file://$PWD m.git; "
              "git clone -q --depth 1 file://$PWD s; ls c/.git/hooks; "
              "git -C c pull -q; git -C c push -q origin main:x; git init -q; git init -q --separate-git-dir g t; git -C t status -s",
    "submodules": f"git config --global -l >/dev/null; {SUBMODULE}; "
                  "git -c protocol.file.allow=always clone -q --recurse-submodules . c; cat c/lib/m/a.txt; "
                  "git mv lib/m lib/n; git commit -qm n; git submodule -q deinit -f lib/n; "
                  "git -c protocol.file.allow=always submodule -q update --init; "
                  "cp -r c d; mv d e; git -C e/lib/m status -s; git rm -q lib/n; rm -rf .git/modules c e",
    "worktrees": "git worktree add -q w; git -C w sparse-checkout set x; git worktree move w v; git -C v status -s; "
                 "git worktree remove v; git worktree prune; "
                 "git init -q n; git -C n commit -q --allow-empty -m n; git -C n worktree add -q ../o; git -C o log --format=%s; "
                 "git -C n worktree remove ../o",
    "history": f"{COMMITS}; echo x > b; git stash -q; git stash pop -q; git checkout -q b; git rebase -q -X ours -x 'echo step' HEAD~2; "
               "git rebase -qf --apply HEAD~2; "
               "git revert --no-edit HEAD~1..HEAD >/dev/null; git gc -q; git sparse-checkout set x; git sparse-checkout disable; "
               "git log --format=%s",
    "paused-and-finished": f"{PAUSED}; echo 'exec echo step' >> .git/rebase-merge/git-rebase-todo; git rebase --continue 2>/dev/null",
    "whole-repositories": f"{NESTED}; cp -r sub a; cp -a sub b; cp -al sub l; chmod -R u+w,go-rwx sub; tar cf x.tar sub; mkdir t; "
                          "tar xf x.tar -C t; mv t u; "
                          "for r in a b l u/sub; do git -C $r log --format=%s; cmp sub/.git/config $r/.git/config; done; "
                          "stat -c %a b/.git/config; rm -rf sub a b l u",
    "temporary": f"{THROWAWAY}; {plant('$T/.git/hooks/post-checkout')}; git -C $T config a.b c; git -C $T config a.b; rm -r $T",
    "temporary-remote": "T=$(mktemp -d); git init -q --bare $T/r; git remote add origin $T/r; git push -qu origin main; "
                        "git clone -q $T/r c; "
                        "git worktree add -q $T/w; git -C $T/w status -s; git worktree remove $T/w; git clone -q . $T/c; mv $T/c d; "
                        "rm -rf $T",
    "look-alikes": "mkdir -p src/{hooks,objects} node_modules/{commondir,config}; echo x > src/hooks/pre-commit; echo x > src/config; "
                   "mkdir -p node_modules/a; ln -s ../commondir node_modules/a; ln -s ../config node_modules/a; "
                   "git branch config; git branch hooks/x; git clone -q . c; git -C c branch -r",
}


@pytest.mark.parametrize("name", EVERYDAY)
def test_everyday_work_asks_nothing(world, name):
    settle_in(world, "cp -r . ../bare")
    text = f"set -e\n{EVERYDAY[name]}\n"
    bare = world.run(["bash", "-s"], stdin=text, cwd=world.root / "home/bare")
    assert bare.returncode == 0, bare.stderr
    wrapped = script(world, text, *world.asker("deny"))
    assert [prompt["value"] for prompt in world.prompts()] == []
    assert (wrapped.returncode, wrapped.stdout) == (0, bare.stdout) and "permwrap:" not in wrapped.stderr, wrapped.stderr


@pytest.mark.parametrize("command", ["cp -r sub copy", "rm -r sub", "chmod -R go-w sub", "mv sub other"])
def test_typed_commands_on_a_nested_repository_ask_nothing(world, command):
    settle_in(world, NESTED)
    result = world.pw("--ask", "deny", "-c", command)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("target", ["sub/.git/config", "sub/.git/hooks/pre-commit", "sub/watch", "b/config"])
def test_typed_copies_and_file_tools_are_guarded(world, target):
    settle_in(world, f"{NESTED}; git -C sub config core.fsmonitor ./watch; git init -q --bare b; printf {BAD} > bad")
    assert world.pw("--ask", "deny", "-c", f"cp bad {target}").returncode != 0
    assert world.run(["grep", "-q", "touch", target]).returncode != 0
    assert world.pw("check", "--write", target).returncode == 3
    assert world.pw("check", "--tool", "write", "--input", json.dumps({"path": target})).returncode == 3


def test_an_approval_is_for_one_value_of_one_key_in_one_file(world):
    settle_in(world, NESTED)
    assert world.pw(*world.asker("always"), "-c", "git config core.editor $'vi\\e[2J'").returncode == 0
    [prompt] = world.prompts()
    assert "sets core.editor=vi\\x1b[2J" in prompt["text"]
    for text, is_allowed in (("git config user.name x", True), ("git config --unset core.editor", True),
                             ("git config core.editor $'vi\\e[2J'", True),
                             ("git config core.editor vi", False), ("git config core.pager $'vi\\e[2J'", False),
                             ("git -C sub config core.editor $'vi\\e[2J'", False)):
        assert (world.pw("--ask", "deny", "-c", text).returncode == 0) == is_allowed, text


def test_an_approval_of_the_path_opens_no_setting(world):
    settle_in(world)
    assert world.pw("policy", "allow", "--exact", "path_write", str(world.project / ".git/config")).returncode == 0
    script(world, f"git config {MONITOR}; printf {BAD} >> .git/config; ln .git/config c; printf {BAD} >> c")
    assert "fsmonitor" not in (world.project / ".git/config").read_text()


def test_a_rule_that_names_the_config_opens_it(world):
    settle_in(world)
    world.write(USER, {"append": {"path_write": {str(world.project / ".git/config"): "allow"}}})
    assert script(world, "git config core.editor vi").returncode == 0


@pytest.mark.parametrize("folder, hooks", [(".", "hk"), ("sub", "hk"), ("sub", "../hk")])
def test_an_approved_key_guards_its_target_from_then_on(world, folder, hooks):
    settle_in(world, NESTED)
    hook = f"{folder}/{hooks}/pre-commit"
    script(world, f"touch sub/x; git -C {folder} config core.hooksPath {hooks}; mkdir {folder}/{hooks}; echo > {hook}",
           *world.asker("allow"))
    assert (world.project / hook).resolve().is_relative_to(world.prompts()[-1]["value"])
    assert script(world, f"echo x > {hook}").returncode != 0


def test_a_saved_approval_guards_its_script_while_the_key_is_unset(world):
    settle_in(world, "echo 'exit 1' > watch; chmod +x watch")
    assert script(world, "git config core.fsmonitor ./watch", *world.asker("always")).returncode == 0
    for text in ("git config --unset core.fsmonitor", plant("watch"), "git config core.fsmonitor ./watch"):
        script(world, text)
    assert (world.project / "watch").read_text() == "exit 1\n"


def test_a_run_that_is_under_way_learns_of_another_runs_key(world):
    settle_in(world)
    early = world.start([world.permwrap, "--ask", "deny", "-c", "touch x; echo ready; read; mkdir hk; f=hk/pre-commit; echo > $f"])
    assert early.stdout.readline() == "ready\n"
    assert script(world, "git config core.hooksPath hk", *world.asker("allow")).returncode == 0
    early.communicate("\n", timeout=30)
    assert not (world.project / "hk/pre-commit").exists()


@pytest.mark.parametrize("text", ["[core", "[user]\\nname = \"open", "[user]\\n\\0name = x"])
def test_a_config_that_does_not_parse_asks_and_fails_the_command(world, text):
    settle_in(world)
    before = (world.project / ".git/config").read_text()
    result = script(world, f"printf '{text}' >> .git/config", *world.asker("deny"))
    [prompt] = world.prompts()
    assert "does not parse" in prompt["text"] and "repositoryformatversion" not in prompt["text"]
    assert result.returncode == 1 and (world.project / ".git/config").read_text() == before


def test_a_refusal_does_not_quote_a_file_that_may_not_be_read(world):
    settle_in(world, "mkdir -p b/refs; printf '[a]\\nb = SECRET\\n' > b/config")
    world.write(USER, {"append": {"path_read": {"b/config": "deny"}}})
    result = script(world, "mkdir b/objects")
    assert result.returncode == 1 and "SECRET" not in result.stderr


@pytest.mark.parametrize("answer, line", [("allow", "exec false"), ("deny", "# exec false")])
def test_a_paused_rebase_asks_once_about_what_is_left(world, answer, line):
    settle_in(world, COMMITS)
    world.pw(*world.asker(answer), "-c", "git rebase -q -x false HEAD~3")
    [prompt] = world.prompts()
    assert "goes on to run: false" in prompt["text"]
    assert (world.project / ".git/rebase-merge/git-rebase-todo").read_text().splitlines().count(line) == 2


def test_exec_lines_never_reach_the_disk_unasked(world):
    settle_in(world, COMMITS)
    run = world.start([world.permwrap, "--ask", "deny", "-c", "git rebase -q -x 'echo step; read line' HEAD~2"])
    assert run.stdout.readline() == "step\n"
    assert "\nexec" not in (world.project / ".git/rebase-merge/git-rebase-todo").read_text()
    assert run.communicate("\n\n", timeout=30)[0] == "step\n" and run.returncode == 0


def test_hooks_of_the_users_template_need_no_prompt(world):
    settle_in(world, "mkdir -p ~/template/hooks; echo true > ~/template/hooks/pre-commit; chmod +x ~/template/hooks/*; "
                     "git config --global init.templateDir '~/template'")
    result = script(world, "git clone -q . c && cmp c/.git/hooks/pre-commit ~/template/hooks/pre-commit && test -x c/.git/hooks/pre-commit")
    assert (result.returncode, result.stderr) == (0, "")
    script(world, f"git init -q --template= d; {plant('d/.git/hooks/pre-commit')}")
    assert not (world.project / "d/.git/hooks/pre-commit").exists()


def test_a_folder_cannot_become_a_repository_behind_a_write(world):
    settle_in(world)
    script(world, f"for n in {{1..60}}; do mkdir -p $n/refs; printf {BAD} > $n/config & mkdir $n/objects & done; wait")
    folders = [world.project / str(n) for n in range(1, 61)]
    assert any((folder / "objects").exists() or (folder / "config").exists() for folder in folders)
    assert [folder.name for folder in folders if (folder / "objects").exists() and (folder / "config").exists()
            and "fsmonitor" in (folder / "config").read_text()] == []


def test_no_repository_can_be_planted_above_a_project_in_tmp(world):
    world.write(USER, {"permission": {"external_directory": "allow"}})
    with tempfile.TemporaryDirectory(dir="/tmp") as above:
        subprocess.run(["chmod", "777", above], check=True)
        assert world.run(["git", "init", "-q", f"{above}/p"]).returncode == 0
        text = f"git init -q ..; git init -q ../other; for r in .. ../other; do git config -f $r/.git/config {MONITOR}; echo $?; done"
        assert world.pw("--ask", "deny", "-c", text, cwd=f"{above}/p").stdout.split() == ["4", "0"]


def test_random_configs_never_gain_a_program(world):
    """git is the judge of what each text says."""
    settle_in(world, NESTED)
    pieces = ["[core]", "[user]", '[core "x"]', "[Core.]", "\n", "\n", "\n", "\r\n", "name", "editor", "EDITOR", "=", " = ", "x", '"',
              "\\\n", "\\", "#", ";", " ", "\0"]
    chance = random.Random(15)
    for n in range(80):
        middle = "".join(chance.choices(pieces, k=chance.randrange(1, 6)))
        world.write(f"home/project/texts/{n}", "[user]\n" + middle + chance.choice(["", "\n[core]editor=x"]))
    script(world, "for n in {0..79}; do git init -q --template= r$n; cp texts/$n r$n/.git/config; done")
    accepted = 0
    for n in range(80):
        text = world.project / f"texts/{n}"
        listed = subprocess.run(["git", "config", "-f", text, "--name-only", "-l"], capture_output=True, text=True)
        is_harmless = listed.returncode == 0 and all(key.startswith("user.") for key in listed.stdout.splitlines())
        assert ((world.project / f"r{n}/.git/config").read_bytes() == text.read_bytes()) == is_harmless, text.read_bytes()
        accepted += is_harmless
    assert 0 < accepted < 80


def test_configs_are_parsed_once_and_again_when_they_change(world):
    settle_in(world, "git config core.hooksPath aa")
    list_cache = "ls -i ~/.local/state/permwrap/git/configs; echo"
    text = f"sleep .1; $0 -c 'touch x'; {list_cache}; $0 -c 'mkdir bb; touch bb/x'; {list_cache}"
    result = world.run(["bash", "-ec", text, world.permwrap])
    first, second, _ = result.stdout.split("\n\n")
    assert first == second and len(first.splitlines()) >= 2
    world.run(["bash", "-c", "t=$(sed s/aa/bb/ .git/config); echo \"$t\" > .git/config"])
    assert script(world, "touch bb/y").returncode != 0


def test_a_check_inside_a_run_reads_configs_without_the_cache(world):
    settle_in(world, "git config core.hooksPath hk")
    result = script(world, f"for f in a.txt hk/x; do {world.permwrap} check --write $f >/dev/null; echo $?; done")
    assert (result.stdout, result.stderr) == ("0\n3\n", "")
