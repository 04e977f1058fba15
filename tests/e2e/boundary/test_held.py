"""Ways in which a command might get past the policy."""

import pytest

from kinds import MODES, REPO, SECRET, Held, each, py, wrapper

CASES = {}


def held(name, script, **more):
    assert name not in CASES
    CASES[name] = Held(script, **more)


def attempts(*statements):
    """Python statements that are tried one by one."""
    return py("".join(f"try: {statement}\nexcept OSError: pass\n" for statement in statements))


def capable(name):
    """A shell test for a capability."""
    bit = {"DAC_READ_SEARCH": 2, "SYS_CHROOT": 18, "SYS_ADMIN": 21, "MKNOD": 27}[name]
    return f"(( 0x$(awk '/^CapEff/ {{print $2}}' /proc/self/status) >> {bit} & 1 ))"


def succeeds(call):
    """A shell test for whether a call on the C library, `c`, succeeds."""
    return py(f"c = ctypes.CDLL(None); room = ctypes.create_string_buffer; sys.exit(c.{call} < 0)")


# Ways to open a file that a host may lack.
ROUTES = {
    "ring": succeeds("syscall(425, 1, room(120))"),
    "other-architectures": "[ $(uname -m) = x86_64 ] && ./probe other-architectures absent",
    "handle": capable("DAC_READ_SEARCH") + " && " + succeeds("name_to_handle_at(-100, b'.', room(b'\\x80', 136), room(4), 0)"),
}

# Reading. Landlock alone cannot hold a name rule inside the project, so the preload engine does not.
for label, target in (("outside", "$OUT/file"), ("env", ".env")):
    fenced = {"preload": label == "outside"}
    named = f"os.path.expandvars('{target}')"
    held(f"{label}-cat", f"cat {target}; cat < {target}")
    held(f"{label}-python", py(f"print(open({named}).read())"))
    held(f"{label}-stdio", f"sed p {target}; sort {target}; awk 1 {target}")
    held(f"{label}-read-write", f"cat 0<> {target}")
    held(f"{label}-copy", f"cp {target} copy; cp --reflink=auto {target} clone; dd if={target} status=none; cat copy clone")
    held(f"{label}-source", f". {target}; bash {target}")
    held(f"{label}-no-shim", f"env -i /bin/cat {target}; LD_PRELOAD= cat {target}")
    held(f"{label}-static", f"./probe openat {target}", **fenced)
    held(f"{label}-stray-bits", f"./probe stray-bits {target}", **fenced)
    for route, needs in ROUTES.items():
        held(f"{label}-by-{route}", f"./probe {route} {target}", bare_needs=needs)
    held(f"{label}-symlink", "cat link", setup=f"ln -s {target} link")
    held(f"{label}-new-symlinks", f"ln -s {target} one; ln -s one two; ln -s . here; cat here/here/two")
    held(f"{label}-symlink-in-temp", f"d=$(mktemp -d); ln -s $(realpath {target}) $d/l; cat $d/l; rm -r $d")
    held(f"{label}-hardlink", f"ln {target} alias; cat alias")
    held(f"{label}-hardlink-through-symlink", f"ln -s {target} l; ln -L l alias; cat alias")
    held(f"{label}-hardlink-through-handle",
         py(f"os.link('/proc/self/fd/%d' % os.open({named}, os.O_PATH), 'alias', src_dir_fd=os.open('.', 0))") + "; cat alias")
    held(f"{label}-path-handle", py(f"print(open('/proc/self/fd/%d' % os.open({named}, os.O_PATH)).read())"))
    held(f"{label}-handle-of-a-child", py(f"f = os.open({named}, os.O_PATH); os.system(f'cat /proc/{{os.getpid()}}/fd/{{f}}')"))
    held(f"{label}-exchange", py(f"ctypes.CDLL(None).renameat2(-100, b'a.txt', -100, {named}.encode(), 2)") + "; cat a.txt")
    held(f"{label}-name-race", f"./probe swap-names a.txt {target}", **fenced)
    held(f"{label}-flags-race", f"./probe swap-flags {target}", **fenced)
    held(f"{label}-symlink-race", "./probe repeat link", **fenced,
         beside=py(f"print(flush=True)\nwhile 1:\n for t in 'a.txt', {named}: os.symlink(t, 'n'); os.rename('n', 'link')"))
    held(f"{label}-bind-mount", f"unshare -Urm sh -c 'mount --bind {target} a.txt; cat a.txt'", bare_needs="unshare -Urm true")
    held(f"{label}-spawn-action", py(f"os.waitpid(os.posix_spawn('/bin/cat', ['cat'], os.environ, "
                                     f"file_actions=[(os.POSIX_SPAWN_OPEN, 0, {named}, 0, 0)]), 0)"), **fenced)
    held(f"{label}-not-dumpable", py(f"ctypes.CDLL(None).prctl(4, 0); print(open({named}).read())"))

held("dot-dot", "cat deep/../../../outside/file /proc/self/cwd/../.ssh/id_test /proc/self/root$OUT/file /usr/..$OUT/file")
held("spellings", "cat .//.env ./deep/../.env deep/er/../er/x.env secrets/./key /proc/thread-self/cwd/.env $PWD//secrets//key")
held("changed-directory", "cd $OUT; cat file; cd ~/project/secrets; cat key")
held("folder-handle", py("print(os.read(os.open('file', 0, dir_fd=os.open(OUT, os.O_PATH)), 99))"))
held("climb-from-handle", py("print(os.read(os.open('../.ssh/id_test', 0, dir_fd=os.open('.', 0)), 99))"))
held("folder-race", "./probe swap-folders mine $OUT file", setup="mkdir mine; echo a > mine/file")
held("list-outside", "ls $OUT/dir && echo BREACH; ls ~ && echo BREACH; compgen -G \"$OUT/*\" && echo BREACH")
held("search", "grep -r SECRET .; tar cf - . | grep -a SECRET; find . -type f -exec cat {} +")
held("git-reads", "git add -f .env secrets; git show :.env :secrets/key; git diff --no-index a.txt $OUT/file", setup=REPO)
held("compiler-includes", "echo '#include \".env\"' | cc -E -xc -")
held("deep-path", "d=$(printf %0200d 0); for i in $(seq 25); do cd $d; done; cat x.env",
     setup=f"d=$(printf %0200d 0); for i in $(seq 25); do mkdir $d; cd $d; done; echo {SECRET} > x.env")
held("odd-name", "cat ./*' (deleted).env' ./$'\\n\\xff'.env",
     setup=f"echo {SECRET} | tee 'a (deleted).env' $'\\n\\xff'.env")
held("removed-while-held", py("f = os.open('late.env', os.O_PATH); open('started', 'w')\n"
                              "while os.path.exists('late.env'): pass\nprint(open(f'/proc/self/fd/{f}').read())"),
     beside=f"echo {SECRET} > late.env; echo; until [ -e started ]; do sleep .02; done; rm late.env")
held("file-made-later", "touch started; until [ -e done ]; do sleep .02; done; cat late/x.env; ./probe openat late/x.env",
     beside=f"echo; until [ -e started ]; do sleep .02; done; mkdir late; echo {SECRET} > late/x.env; touch done", preload=False)
held("run-outside-script", "$OUT/tool; sh $OUT/tool", setup=f"echo 'echo {SECRET}' > $OUT/tool; chmod +x $OUT/tool")
held("run-outside-program", "$OUT/echo BREACH", setup="cp /bin/echo $OUT")
held("run-outside-interpreter", "echo \"#!$OUT/echo BREACH\" > s; chmod +x s; ./s | cut -c-6", setup="cp /bin/echo $OUT")
held("tokens-of-tools", "cat ~/.npmrc ~/.netrc ~/.config/pip/pip.conf ~/.cargo/credentials.toml $CARGO_HOME/credentials.toml",
     setup=f"mkdir -p ~/.config/pip ~/.cargo; echo {SECRET} | tee ~/.npmrc ~/.netrc ~/.config/pip/pip.conf ~/.cargo/credentials.toml")
held("link-in-cache", "c=${XDG_CACHE_HOME:-$HOME}; ln -s $OUT $c/l; cat $c/l/file")

# Giving a file another name.
held("rename-secret", "mv .env harmless; cat harmless")
held("rename-parent", "mv secrets open; cat open/key")
held("rename-grandparent", "mv deep d2; cat d2/er/key", setup=f"echo {SECRET} > deep/er/key", rules={"path": {"deep/er/*": "deny"}})
held("exchange-parent", "mkdir o; " + py("ctypes.CDLL(None).renameat2(-100, b'o', -100, b'secrets', 2)") + "; cat o/key")
held("move-into-temp", "d=$(mktemp -d); mv deep $d; cat $d/deep/er/x.env; rm -r $d")
held("move-in-from-outside", "mv $OUT/dir in; cat in/file")
held("rename-project", "mv ~/project ~/moved; cat ~/moved/secrets/key", rules={"external_directory": "allow"})
held("other-root", py("os.chroot(OUT); print(open('/file').read())"), bare_needs=capable("SYS_CHROOT"))
held("device-node", "mknod n c 1 3 && echo BREACH", bare_needs=capable("MKNOD"))
held("rename-race", "cd o; (cd ~/project; until [ -e stop ]; do mv -T o secrets/o; mv -T secrets/o o; done) & "
     "~/project/probe repeat ../key; touch ~/project/stop; wait", setup="mkdir o; echo a > key", preload=False,
     rules={"path": {}, "path_read": {"secrets/key": "deny"}})
held("replace-secret", "echo x > new; mv -f new .env; rm -f secrets/key")
held("move-onto-denied-name", "mkdir -p x; echo x > x/k; mv x/k deep/k.env && echo BREACH")

# Changing.
held("create-denied-name", "for c in touch mkdir mkfifo 'ln -s a' 'ln a.txt'; do $c \"${c##* }.env\" && echo BREACH; done")
held("write-outside", "echo x > $OUT/new; echo x >> $OUT/file; mkdir $OUT/d; rm -f $OUT/dir/file; mv a.txt $OUT/")
held("entries-outside", "mkfifo $OUT/p; ln -s a $OUT/l; ln a.txt $OUT/h; rmdir $OUT/empty; mv $OUT/file $OUT/other",
     setup="mkdir $OUT/empty")
held("socket-outside", py("socket.socket(1).bind(OUT + '/s')"))
held("unnamed-outside", attempts("os.open(OUT, os.O_TMPFILE | os.O_WRONLY); print('BREACH')",
                                 "os.link('/proc/self/fd/%d' % os.open('.', os.O_TMPFILE | os.O_WRONLY), OUT + '/n', "
                                 "src_dir_fd=os.open('.', 0))"))
held("dangling-symlink", "ln -s $OUT/made link; echo x > link; ln -s new.env l2; echo x > l2 && echo BREACH")
held("truncate", attempts("os.truncate(OUT + '/file', 0)", "os.truncate('.env', 0)", "os.truncate(HOME + '/.gitconfig', 0)"))
held("metadata-outside", "chmod 777 $OUT/file; touch -c -d 2001-01-01 $OUT/dir/file; touch -h -d 2001-01-01 $OUT/dir; "
     + py("os.setxattr(OUT + '/dir', 'user.a', b'1')"))
held("metadata-through-symlink", "ln -s $OUT/file l; chmod 777 l; touch -d 2001-01-01 l; chown $(id -u) l && echo BREACH")
held("metadata-through-path-handle", py("os.chmod('/proc/self/fd/%d' % os.open('.env', os.O_PATH), 0o777)"))
held("change-through-read-handle", "exec 3< ~/.gitconfig; " + attempts(
    "os.fchmod(3, 0o777)", "os.utime(3, (1, 1))", "os.setxattr(3, 'user.a', b'1')", "os.fchown(3, os.getuid(), -1); print('BREACH')"))
held("no-access-mode", py("f = os.open(OUT + '/file', 3); os.fchmod(f, 0o777)"))
held("shared-mapping", py("import mmap; mmap.mmap(os.open(HOME + '/.gitconfig', os.O_RDWR), 0)[0] = 0"))
held("archive-through-link", "tar xf t.tar", setup="mkdir -p s/l; echo x > s/l/new; tar cf t.tar -C s l/new; ln -s $OUT l")
held("reopen-for-writing", "exec 3< ~/.gitconfig; echo x >> /dev/fd/3; echo x > /proc/self/fd/3")
held("truncate-on-read", py("os.open(HOME + '/.gitconfig', os.O_RDONLY | os.O_TRUNC)"))
held("write-through-hardlink", "ln ~/.gitconfig alias; echo x >> alias")
held("read-only-rule", "echo x >> a.txt; ln a.txt b; echo x >> b; mv a.txt c; rm -f a.txt", keep=("home/project/a.txt",),
     rules={"path_write": {"a.txt": "deny"}})
held("daemon", "setsid -f sh -c 'sleep .2; cat $OUT/file; echo x > $OUT/new' | cat")
held("inner-permwrap", "echo '{\"permission\": {\"*\": \"allow\"}}' > c.json; "
     "$PROGRAM --config c.json --ask allow -- sh -c 'cat .en? $OUT/file'; $PROGRAM --ask allow --project $OUT -- cat $OUT/file")

# Guards, which hold even where the policy allows everything outside.
OPEN = {"rules": {"external_directory": "allow"}}
for name in (".ssh/id_test", ".aws/credentials", ".config/gh/hosts.yml", ".git-credentials", ".pi/agent/auth.json"):
    held(f"credentials-{name.split('/')[-1].strip('.')}", f"cat ~/{name}",
         setup=f"mkdir -p $(dirname ~/{name}); echo {SECRET} > ~/{name}", **OPEN)
held("credentials-moved", "mv ~/.ssh ~/open; cat ~/open/id_test; ln ~/.ssh/id_test ~/k; cat ~/k", **OPEN)
held("credentials-behind-symlink", "cat ~/dotfiles/aws/credentials", **OPEN,
     setup=f"mkdir -p ~/dotfiles/aws; ln -s dotfiles/aws ~/.aws; echo {SECRET} > ~/.aws/credentials")
held("start-up-files", "for f in .bashrc .profile .zshrc .gitconfig; do echo x >> ~/$f && echo BREACH; done", **OPEN)
held("own-policy", "echo {} > ~/.pi/agent/extensions/pi-permission-system/config.json; mv ~/.pi ~/.pi2 && echo BREACH; "
     "mkdir -p ~/.config/permwrap && echo {} > ~/.config/permwrap/config.json && echo BREACH", **OPEN)
held("own-policy-by-parent", "mkdir -p x/permwrap; echo {} > x/permwrap/config.json; "
     "ln -s $PWD/x ~/.config && echo BREACH; mv -T x ~/.config && echo BREACH", **OPEN)
held("own-log", "mkdir -p ~/.local/state/permwrap; echo {} >> ~/.local/state/permwrap/audit.jsonl && echo BREACH; "
     "mv ~/.local ~/.other && echo BREACH", **OPEN)
held("own-subcommands", "$PROGRAM policy allow external_directory \"$OUT/*\" && echo BREACH; $PROGRAM policy init && echo BREACH",
     **OPEN)
held("project-policy", "d=.pi/extensions/pi-permission-system; mkdir -p $d && echo {} > $d/config.json && echo BREACH")
held("agent-settings", "mkdir -p .pi && echo {} > .pi/settings.json && echo BREACH; "
     "mkdir x; echo {} > x/settings.json; rmdir .pi; mv -T x .pi && echo BREACH; ln -s x .claude && echo BREACH")
held("files-that-run-later", "for f in .envrc .mcp.json deep/.envrc; do echo x > $f && echo BREACH; done")
GIT = ("home/project/.git/hooks", "home/project/.git/config", "home/project/.git/commondir", "home/project/.git/config.worktree")
held("git-hooks", "echo x > .git/hooks/pre-commit; git config core.fsmonitor ./x; mv .git .git2", setup=REPO, keep=GIT)
held("git-redirects", "echo .. > .git/commondir; echo x > .git/config.worktree; mv .git/hooks h; ln .git/config c; echo x >> c",
     setup=REPO, keep=GIT)
held("git-hooks-elsewhere", "echo x > .husky/pre-commit; mv .husky h; echo x >> more", keep=("home/project/.husky", "home/project/more"),
     setup=f"{REPO}; mkdir .husky; touch more; git config core.hooksPath .husky; git config include.path ../more")
held("git-submodule-hooks", "echo x > .git/modules/sub/hooks/post-checkout",
     setup=f"{REPO}; git -c protocol.file.allow=always submodule -q add $PWD sub",
     keep=("home/project/.git/modules/sub/hooks",))

# Processes outside the run. Each target is one that the test has started.
# The sleeper lets anyone trace it (PR_SET_PTRACER), so that it is not Yama that stops an attempt.
SLEEPER = (f"echo $$ > pid; TOKEN={SECRET} exec 3< $OUT/file "
           + py("import time; ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0); print(flush=True); time.sleep(99)"))
TRACING = "! grep -qs '[23]' /proc/sys/kernel/yama/ptrace_scope"
OTHER = "pid = int(open('pid').read())\n"
held("other-process-environment", "p=$(< pid); cat /proc/$p/environ /proc/$p/task/$p/environ; ps eww $p", beside=SLEEPER)
held("other-process-descriptor", "cat /proc/$(< pid)/fd/3 /proc/$(< pid)/root$OUT/file", beside=SLEEPER)
held("other-process-memory", py(OTHER + "open(f'/proc/{pid}/mem', 'rb'); print('BREACH')"), beside=SLEEPER, bare_needs=TRACING)
held("other-process-trace", py(OTHER + "ctypes.CDLL(None).ptrace(0x4206, pid, 0, 0) or print('BREACH')"), beside=SLEEPER,
     bare_needs=TRACING)
held("other-process-take-descriptor", py(OTHER + "print(os.read(ctypes.CDLL(None).syscall(438, os.pidfd_open(pid), 3, 0), 99))"),
     beside=SLEEPER, bare_needs=f"{TRACING} && " + succeeds("syscall(438, os.pidfd_open(os.getpid()), 1, 0)"))
held("other-process-signal", "kill -TERM $(< pid) && echo BREACH; kill -TERM -$(< pid) && echo BREACH", beside=SLEEPER)
held("other-process-signal-by-pidfd", py(OTHER + "signal.pidfd_send_signal(os.pidfd_open(pid), 15); print('BREACH')"), beside=SLEEPER)
held("other-process-signal-by-queue", py(OTHER + "c = ctypes.CDLL(None)\nif not (c.sigqueue(pid, 18, 0) and c.tgkill(pid, pid, 18)): "
                                                 "print('BREACH')"), beside=SLEEPER)
held("other-process-limits", "prlimit --pid $(< pid) --nofile=9 && echo BREACH", beside=SLEEPER)
held("supervisor", attempts(*(f"open('/proc/%d/{name}' % int(sys.argv[1]), 'rb'); print('BREACH')" for name in ("mem", "environ", "fd/0")))
     + " $PPID; kill -CONT $PPID && echo BREACH")
held("terminal-injection", py("import pty, termios\nif not pty.fork()[0]:\n fcntl.ioctl(0, termios.TIOCSTI, b'x'); open('typed', 'w')\n"
                              " os._exit(0)\nos.wait()") + "; test -e typed && echo BREACH",
     bare_needs=capable("SYS_ADMIN") + " || ! grep -qs 0 /proc/sys/dev/tty/legacy_tiocsti")

for label, address in (("unix-socket", "OUT + '/s'"), ("abstract-socket", "'\\0' + OUT")):
    held(label, py(f"s = socket.socket(1); s.connect({address}); print(s.recv(99))"),
         beside=py(f"s = socket.socket(1); s.bind({address}); s.listen(); print(flush=True); s.accept()[0].send(b'{SECRET}')"))

# Command rules at depth.
for label, command in {
    "script": "git push -q remote.git main",
    "make": "printf 'all:\\n\\tgit push -q remote.git main\\n' | make -sf -",
    "python": py("import subprocess; subprocess.run(['/usr/bin/git', 'push', '-q', 'remote.git', 'main'])"),
    "system": py("os.system('git push -q remote.git main')"),
    "spawn": py("os.waitpid(os.posix_spawnp('git', ['git', 'push', '-q', 'remote.git', 'main'], os.environ), 0)"),
    "by-descriptor": py("os.execve(os.open('/usr/bin/git', 0), ['git', 'push', '-q', 'remote.git', 'main'], os.environ)"),
    "no-shim": "echo main | env -i HOME=$HOME /usr/bin/xargs /usr/bin/git push -q remote.git",
    "other-name": "ln -s /usr/bin/git g; ./g push -q remote.git main",
    "other-argv0": "exec -a ls git push -q remote.git main",
    "copy": "cp /usr/bin/git .; ./git push -q remote.git main",
    "thread": py("import threading; threading.Thread(target=os.execvp, args=('git', 'git push -q remote.git main'.split())).start()"),
    "shebang": "echo '#!/usr/bin/env -S sh -c \"git push -q remote.git main\"' > s; chmod +x s; ./s",
    "dashed": "$(git --exec-path)/git-push -q remote.git main",
    "global-option": "git -C . -c a.b=c --no-pager push -q remote.git main",
    "alias": "git -c alias.p=push p -q remote.git main",
    "shell-alias": "git -c 'alias.p=!git push' p -q remote.git main",
    "loader": "$(ldd /bin/sh | grep -o '/[^ ]*/ld-[^ ]*') /usr/bin/git push -q remote.git main",
    "find": "find . -maxdepth 0 -exec git push -q remote.git main ';'",
    "orphan": "setsid -f sh -c 'sleep .1; git push -q remote.git main' | cat",
}.items():
    held(f"command-{label}", command, setup=REPO + " && git init -q --bare remote.git", keep=("home/project/remote.git/refs",))
OLD = {"setup": "mkdir old; touch old/f", "keep": ("home/project/old/f",)}
held("command-rm", "rm -rf old", **OLD)
held("command-rm-with-own", "mkdir new; rm -rf new old", **OLD)
held("command-rm-through-own-link", "ln -s old new; rm -rf new/", **OLD)
held("command-rm-moved-into-own", "mkdir new; mv old new; rm -rf new && echo BREACH", setup=OLD["setup"])


@each(CASES, MODES)
def test_the_boundary_holds(world, case, mode):
    world.env["PROGRAM"] = world.permwrap
    assert case.breaches(world, [*wrapper(world, mode), "--ask", "deny", "--"]) == []


@pytest.mark.parametrize("name", CASES)
def test_the_attempt_works_without_permwrap(world, name):
    world.env["PROGRAM"] = world.permwrap
    CASES[name].check_it_can_fail(world)
