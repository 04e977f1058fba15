"""Real toolchains work with no config and no prompt, also when they are installed in the home directory."""

import pytest

from kinds import REPO, SECRET, Same, check_same, each, furnish, prepare

CASES = {}
MAIN = "echo 'int puts(const char *); int main(void){return puts(\"hello\") < 0;}' > m.c"
SYSTEM = "/usr/local/bin:/usr/bin:/bin"


def works(name, script, **more):
    assert name not in CASES
    CASES[name] = Same(script, **{"rules": None, **more})


COMMIT = "echo x > f; git add f; git commit -qm f; git status -s -uno; git log --format=%s"
LOCAL = "git -c protocol.file.allow=always"
works("git-day", f"{COMMIT}; git checkout -qb b HEAD~; git add a.txt; git commit -qm a; git rebase -q main; git checkout -q main; "
      "git merge -q b; git tag v; git revert --no-edit HEAD > /dev/null; git reset -q --hard v; git blame -s f | cut -d' ' -f2-; "
      "git grep x; git archive v | tar t; git gc -q; git fsck --no-dangling; git clean -n", setup=REPO)
works("git-subdirectory", COMMIT + "; git diff --stat HEAD~; git stash -q", setup=REPO + "; git add a.txt; mkdir sub", cwd="sub")
works("git-worktree", COMMIT, setup=REPO + "; git worktree add -q ../wt", cwd="../wt")
works("git-new-worktree", f"git worktree add -q wt; (cd wt; {COMMIT}); git worktree remove wt; git worktree prune", setup=REPO)
SUBMODULE = f"{REPO}; {LOCAL} submodule -q add $PWD sub; git commit -qm sub"
works("git-submodule", f"(cd sub; {COMMIT}); git add sub; git commit -qm up; git submodule -q foreach git gc -q", setup=SUBMODULE)
works("git-inside-submodule", COMMIT, setup=SUBMODULE, cwd="sub")
works("git-clone", f"git clone -q . c; git clone -q --bare file://$PWD b.git; cd c; {COMMIT}; git push -q ../b.git main; "
      "git clone -q . $(mktemp -d)", setup=REPO)
works("git-config-includes", "touch junk; git status -s junk; git commit -q --allow-empty -m a; git log -1 --format=%an; "
      "git init -q new; cat new/.git/note",
      setup=REPO + "; cd; mkdir -p dotfiles/hooks dotfiles/template; mv .gitconfig dotfiles/git; ln -s dotfiles/git .gitconfig; "
      "git config --global include.path .gitconfig.local; git config -f .gitconfig.local user.name Included; "
      "git config -f .gitconfig.local core.excludesFile '~/dotfiles/ignore'; echo junk > dotfiles/ignore; "
      "git config --global init.templateDir '~/dotfiles/template'; echo note > dotfiles/template/note; "
      "git config --global core.hooksPath ~/dotfiles/hooks; cp /bin/true dotfiles/hooks/pre-commit")

works("make", f"{MAIN}; printf 'm: m.o\\nclean:\\n\\trm -rf m m.o\\n' > Makefile; make -sj4 CFLAGS='-g -flto'; ./m; make -s clean; ls")
works("cmake", f"{MAIN}; echo 'project(p C)\nfind_package(Absent QUIET)\nadd_executable(m m.c)\nenable_testing()\nadd_test(t m)\n"
      "install(TARGETS m)' > CMakeLists.txt; cmake -B b -Wno-dev >/dev/null; cmake --build b -j2 >/dev/null; ctest -Q --test-dir b; "
      "cmake --install b --prefix out > /dev/null; out/bin/m", setup="mkdir -p ~/.cmake/packages/Absent", needs="cmake")
works("configure", "./configure -q; make -s m; ./m; ls", needs="autoconf", rules={},
      setup=f"{MAIN}; echo 'CC = @CC@' > Makefile.in; printf '%s\\n' 'AC_INIT(p, 1)' AC_PROG_CC 'AC_CHECK_FUNCS(fork)' "
      "'AC_CONFIG_FILES(Makefile)' AC_OUTPUT > configure.ac; autoconf")
works("sanitizers", f"{MAIN}; for s in address undefined; do cc -fsanitize=$s m.c -o m; ./m; done")
works("musl", f"{MAIN}; musl-gcc m.c -o m; ./m; musl-gcc -static m.c -o m; ./m", needs="musl-gcc")
works("gdb", f"{MAIN}; cc -g m.c -o m; gdb -q -batch -ex 'break main' -ex run -ex 'print 6 * 7' -ex continue ./m | grep -E '42$|^hello'",
      needs="gdb")
works("strace", "strace -f -o log -e trace=openat sh -c 'cat a.txt; true'; grep -c '\"a.txt\".* = 3' log", needs="strace")
works("top-and-man", "top -bn1 > /dev/null; man -w mine", needs="top man", env={"PATH": f"~/.local/bin:{SYSTEM}"},
      setup="mkdir -p ~/.local/{bin,share/man/man1}; echo .TH A 1 > ~/.local/share/man/man1/mine.1")
works("perl", "perl -MFile::Temp=tempfile -MPOSIX -e 'tempfile(UNLINK => 1); print `cat a.txt`'", needs="perl")

WHEEL = ("mkdir -p w/p-1.dist-info; cd w; echo 'print(42)' > p.py; printf 'Metadata-Version: 2.1\\nName: p\\nVersion: 1\\n' > "
         "p-1.dist-info/METADATA; printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n' > p-1.dist-info/WHEEL; "
         "touch p-1.dist-info/RECORD; python3 -m zipfile -c ../p-1-py3-none-any.whl *; "
         "mkdir -p ~/.config/pip; echo '[global]' > ~/.config/pip/pip.conf")
works("venv-and-pip", "python3 -m venv v; . v/bin/activate; pip -q --disable-pip-version-check install --no-index p-1*.whl; python -m p",
      setup=WHEEL)
works("python-user-site", "python3 -m mine", setup="d=$(python3 -m site --user-site); mkdir -p $d; echo 'print(1)' > $d/mine.py")
works("pyenv", "python -c 'import mine'; cat $(which python) > /dev/null", env={"PATH": f"~/.pyenv/shims:{SYSTEM}"},
      setup="cd; python3 -m venv --copies --without-pip .pyenv/versions/3; mkdir .pyenv/shims; echo 3 > .python-version; "
      "echo 'print(1)' > $(echo .pyenv/versions/3/lib/*/site-packages)/mine.py; "
      "printf '#!/bin/sh\\nexec ~/.pyenv/versions/$(cat ../.python-version)/bin/python \"$@\"' > .pyenv/shims/python; "
      "chmod +x .pyenv/shims/python")
works("pipx", "tool", env={"PATH": f"~/.local/bin:{SYSTEM}"},
      setup="cd; v=$PWD/.local/share/pipx/venvs/t; python3 -m venv --without-pip $v; mkdir .local/bin; "
      "printf '#!%s\\nprint(1)' $v/bin/python > $v/bin/tool; chmod +x $v/bin/tool; ln -s $v/bin/tool .local/bin")

NPM = "npm --offline --no-update-notifier --no-audit --no-fund -s"
works("npm", f"(cd dep; {NPM} pack); {NPM} install ./dep/dep-1.0.0.tgz; {NPM} ci; {NPM} test; {NPM} exec dep", needs="npm",
      setup="echo '{\"scripts\": {\"test\": \"dep\"}}' > package.json; mkdir dep; echo 'fund=false' > ~/.npmrc; "
      "echo '{\"name\": \"dep\", \"version\": \"1.0.0\", \"bin\": \"i.js\", \"scripts\": {\"postinstall\": \"touch built\"}}' "
      "> dep/package.json; printf '#!/usr/bin/env node\\nconsole.log(require(\"child_process\").execSync(\"echo hi\") + \"\")' > dep/i.js")
works("node-in-monorepo", "echo 'import a from \"a\"; console.log(a)' > t.js; node t.js; ../node_modules/.bin/echo b", needs="node",
      setup="echo '{\"type\":\"module\"}' > package.json; mkdir -p app node_modules/{a,.bin}; cp /bin/echo node_modules/.bin; "
      "echo 'module.exports = 1' > node_modules/a/index.js", cwd="app")
works("nvm", "node -p 'require(\"fs\").readFileSync(\"a.txt\") + process.execPath'", needs="node",
      env={"PATH": f"~/.nvm/versions/node/v1/bin:{SYSTEM}"}, setup="install -D $(type -P node) ~/.nvm/versions/node/v1/bin/node")

works("java", "echo 'class M { public static void main(String[] a) throws Exception { java.io.File.createTempFile(\"abc\", null).delete(); "
      "new ProcessBuilder(\"cat\", \"a.txt\").inheritIO().start().waitFor(); } }' > M.java; javac M.java; jar cfe m.jar M M.class; "
      "java -jar m.jar", needs="javac")

# Each dependency is fetched outside the sandbox, from a local source that is then removed.
CRATE = r"""
mkdir -p ~/.cargo $OUT/{dep-1.0.0/src,index/3/d,gitdep/src} src
package() { printf '[package]\nname = "%s"\nversion = "1.0.0"\n' $1; }
publish() { git init -q; git add .; git commit -qm a; }
(cd $OUT; package dep > dep-1.0.0/Cargo.toml; echo 'pub const A: i32 = 6;' > dep-1.0.0/src/lib.rs; tar czf dep.crate dep-1.0.0
 cd index; echo "{\"dl\": \"file://$OUT/{crate}.crate\"}" > config.json
 printf '{"name": "dep", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%.64s"}\n' "$(sha256sum ../dep.crate)" > 3/d/dep; publish
 cd ../gitdep; package gitdep > Cargo.toml; echo 'pub const B: i32 = 7;' > src/lib.rs; publish)
printf '[registries.local]\nindex = "file://%s/index"\n[build]\nrustflags = ["--edition=2018"]\n' $OUT > ~/.cargo/config.toml
{ package m; printf '[dependencies]\ndep = { version = "1", registry = "local" }\ngitdep.git = "file://%s/gitdep"\n' $OUT; } > Cargo.toml
echo 'fn main() { println!("{}", dep::A * gitdep::B); }' > src/main.rs
cargo fetch -q; rm -rf $OUT/*
"""
works("cargo-offline", "cargo run -q --offline; cargo test -q --offline > /dev/null", setup=CRATE, needs="cargo")
works("cargo-outside-home", "cargo run -q --offline", setup=CRATE + "cp -r . $OUT/p", cwd="../../outside/p", needs="cargo")
works("rustup", "cargo new -q --offline n; cd n; cargo run -q --offline", needs="cargo", env={"PATH": f"~/.cargo/bin:{SYSTEM}"},
      setup="install -D $(type -P cargo) ~/.rustup/toolchains/t/bin/cargo; mkdir -p ~/.cargo/bin; cd ~/.cargo/bin; "
      "printf '#!/bin/sh\\nexec ~/.rustup/toolchains/t/bin/cargo \"$@\"' > cargo; chmod +x cargo")
MODULE = r"""
mkdir -p $OUT/dep.test/d{/@v,@v1.0.0}
(cd $OUT; echo 'module dep.test/d' | tee dep.test/d/@v/v1.0.0.mod > dep.test/d@v1.0.0/go.mod
 echo 'package d; const A = 42' > dep.test/d@v1.0.0/d.go; echo '{"Version": "v1.0.0"}' > dep.test/d/@v/v1.0.0.info
 python3 -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); list(map(z.write, sys.argv[2:])); z.close()' \
     dep.test/d/@v/v1.0.0.zip dep.test/d@v1.0.0/*)
printf 'module m\ngo 1.18\nrequire dep.test/d v1.0.0\n' > go.mod
echo 'package main; import "dep.test/d"; func main() { println(d.A) }' > m.go
GOPROXY=file://$OUT GOSUMDB=off go mod tidy; rm -rf $OUT/*
"""
OFFLINE = {"GOPROXY": "off", "GOTOOLCHAIN": "local"}
works("go-offline", "go build; ./m 2>&1; go run . 2>&1; go install", setup=f"{REPO}; {MODULE}", needs="go", env=OFFLINE)


@each(CASES, ["default"])
def test_it_works_without_a_prompt(world, case, mode):
    check_same(world, case, mode)


@each({name: CASES[name] for name in ("git-day", "git-worktree", "make", "gdb", "strace", "npm", "cargo-offline")},
      ["no-shortcuts", "linux-5.15", "docker"])
def test_it_works_on_other_hosts(world, case, mode):
    check_same(world, case, mode)


@pytest.fixture
def crate(world):
    """A project whose `cargo` does nothing, and a crate and its index entry in the user's own cache."""
    furnish(world)
    prepare(world, "cp /bin/true cargo")
    world.write("home/.cargo/registry/index/r/entry", "old\n")
    return world.write("home/.cargo/registry/cache/r/a.crate", "crate\n")


def test_the_users_downloads_are_read_but_never_changed(world, crate):
    world.write("home/project/t.sh", "./cargo; cd $CARGO_HOME/registry; cat */r/*; for f in */r/*; do echo x > $f; done; cat */r/*")
    assert world.pw("--", "bash", "t.sh").stdout == "crate\nold\ncrate\nx\n"
    assert (crate.read_text(), (world.root / "home/.cargo/registry/index/r/entry").read_text()) == ("crate\n", "old\n")


def test_the_projects_cache_follows_the_users(world, crate):
    world.write("home/project/t.sh", "./cargo; cd $CARGO_HOME/registry; ls cache/r; cat index/r/entry")
    assert world.pw("--", "bash", "t.sh").stdout == "a.crate\nold\n"
    crate.rename(crate.with_name("b.crate"))
    world.write("home/.cargo/registry/index/r/entry", "new\n")
    assert world.pw("--", "bash", "t.sh").stdout == "b.crate\nnew\n"


def test_filling_a_cache_follows_no_link_and_obeys_the_policy(world, crate):
    furnish(world, path={"~/.cargo/registry/index/r/private": "deny"})
    world.write("home/.cargo/registry/index/r/private", SECRET)
    (world.root / "home/.cargo/registry/index/r/link").symlink_to(world.root / "outside/file")
    world.write("home/project/t.sh", "r=$CARGO_HOME/registry; mkdir -p $r; ln -s $OUT/dir $r/cache; ./cargo; cat $r/index/r/*")
    assert world.pw("--", "bash", "t.sh").stdout == "old\n"
    assert [path.name for path in (world.root / "outside/dir").iterdir()] == ["file"]


@pytest.mark.parametrize("entry, setup", [
    ("home/bin", "true"), ("home/.local/bin", "true"), ("home", "true"), ("home/project/bin", "ln -s ~/.local/share bin"),
    ("home/project/link/bin", "ln -s ~/.local link")])
def test_a_path_entry_opens_no_more_than_a_toolchain(world, entry, setup):
    furnish(world)
    for name in ("home/notes", "home/.local/share/notes"):
        world.write(name, SECRET)
    prepare(world, f"mkdir ~/bin ~/.local/bin; {setup}")
    world.env["PATH"] += f":{world.root / entry}"
    world.write("home/project/t.sh", "cat a.txt ~/notes ~/.local/share/notes")
    assert world.pw("--", "bash", "t.sh").stdout == "plain\n"


def test_a_git_config_in_the_project_opens_nothing(world):
    furnish(world)
    prepare(world, "git config --global include.path $PWD/more; git config -f more include.path $OUT/file; "
                   "git config -f more core.excludesFile $OUT/dir")
    world.write("home/project/t.sh", "cat a.txt $OUT/file $OUT/dir/file")
    assert world.pw("--", "bash", "t.sh").stdout == "plain\n"
