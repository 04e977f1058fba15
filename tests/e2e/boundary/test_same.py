"""Allowed work behaves as it does without permwrap."""

from kinds import MODES, REPO, Same, check_same, each, py

CASES = {}
MAIN = "echo 'int main(void){return 0;}' > m.c"


def same(name, script, **more):
    assert name not in CASES
    CASES[name] = Same(script, **more)


def errors(*statements):
    """Python statements whose results or errno values are printed."""
    return py("".join(f"try: print({statement})\nexcept OSError as e: print({i}, e.errno)\n" for i, statement in enumerate(statements)))


same("no-ghost-files", "ls -A")
same("git-new", "git init -q .; git config core.autocrlf input; git add .; git commit -qm a; git gc -q; git log --format=%s")
same("git-existing", "git add .; git commit -qm a; git checkout -qb b; echo x >> a.txt; git stash -q; git status -s", setup=REPO)
same("git-own-helpers", "git worktree add -q wt; ls wt", setup=REPO, rules={"bash": {"*": "allow", "git reset --hard *": "deny"}})
same("compile-and-run", f"{MAIN}; cc m.c -o m; ./m; cc -static m.c -o s; ./s")
same("clean-up-own-files", "mkdir conftest.dir; touch conftest.c; rm -rf conftest* absent; ls")
same("clean-up-own-tree", "d=$(mktemp -d); mkdir -p $d/a/b o/p; cp a.txt $d/a; ln -s $PWD/a.txt o/l; mv o q; rm -rf $d q; ls")
same("clean-up-own-clone", "git clone -q . copy; rm -rf copy; ls", setup=REPO)
same("clean-up-own-copy", "git init -q one; cp -r one two; cp -al one three; rm -rf one two three; ls")
same("python-processes", "python3 -c \"import asyncio, multiprocessing as m, ssl, sqlite3\n"
     "asyncio.run(asyncio.sleep(0)); print(m.Pool(2).map(abs, [-1]), m.Manager().list([1]))\"", preload=False)
same("sqlite", py("import sqlite3; c = sqlite3.connect('d'); c.execute('pragma journal_mode=wal'); c.execute('create table t(a)')\n"
                  "c.execute('vacuum'); c.close()") + "; ls")
same("temp-files", "f=$(mktemp); echo a > $f; cat $f; rm $f; d=$(mktemp -d -p /tmp); cp /bin/echo $d; $d/echo b; rm -r $d",
     preload=False)
same("move-through-temp", "d=$(mktemp -d -p /tmp); mv a.txt $d; mv $d $d.b; cat $d.b/a.txt; mv $d.b back; ls back")
same("shared-memory", "f=$(mktemp -p /dev/shm); echo a > $f; cat $f; rm $f")
same("big-here-document", "cat <<E | wc -c\n$(seq 50000)\nE\nseq 200000 | sort -S 100k | tail -n 1")
same("descriptors", "cat <(echo a); echo b | cat /dev/stdin; echo c | tee /dev/stderr 2>/dev/null; exec 3< a.txt; cat /dev/fd/3")
same("removed-file", "exec 3<> f; echo a >&3; rm f; cat /dev/fd/3; echo b >> /proc/self/fd/3; cat /proc/$$/fd/3")
same("removed-file-held-for-writing", "for f in new a.txt $(mktemp -p /tmp); do exec 3>> $f; echo a >&3; rm $f; cat /dev/fd/3; done")
same("removed-directory", "mkdir d; cd d; rmdir ../d; ls -a; touch f 2>&1 || true; cat ../a.txt")
same("namesake-of-a-removed-directory", "mkdir d 'd (deleted)'; echo a > 'd (deleted)/f'; (cd 'd (deleted)'; cat f); "
     "cd d; rmdir ../d; mkdir ../d; echo b > ../d/f; cat f 2>&1 || true")
same("moved-directory", "mkdir d; echo a > d/f; cd d; cat f; mv ../d ../e; mkdir ../d; echo b > ../d/f; cat f")
same("directory-below-a-closed-one", "mkdir -p d/e; echo a > d/e/f; cd d/e; chmod 0 ..; cat f; chmod 700 ..")
same("flags-of-a-plain-read", errors(*(f"fcntl.fcntl(os.open({path!r}, {flags}), fcntl.F_GETFL) & os.O_NONBLOCK"
                                       for path in ("a.txt", "a.txt/", "a.txt/.", ".", "/usr/bin/env", "/usr/bin/env/", "/etc/passwd")
                                       for flags in ("0", "os.O_NONBLOCK", "os.O_DIRECTORY"))))
same("devices", "head -c 3 /dev/zero | od; head -c 3 /dev/urandom | wc -c; : > /dev/null; echo a 2>&1 > /dev/full || true")
same("proc-self", "cat /proc/self/comm /proc/thread-self/comm; readlink /proc/self/cwd; ps -o comm= -p $$; nproc; "
     "grep -c ^Pid /proc/self/status; head -c 0 /proc/self/maps /proc/self/environ /proc/mounts /proc/net/dev /proc/cpuinfo")
same("proc-of-a-thread", py("import threading as t\ndef f(): print(open('/proc/thread-self/stat').read().split()[0] == "
                            "str(t.get_native_id()), open('/proc/self/stat').read().split()[0] == str(os.getpid()))\n"
                            "t.Thread(target=f).start()"))
same("system-facts", "id -un; getent passwd root; date -d @0; TZ=Asia/Tokyo date -d @0; df . > /dev/null; ps ax > /dev/null; "
     "uname -s; locale -a; free > /dev/null; ls /usr > /dev/null; cat /etc/os-release")
same("umask", "umask 077; : > f; mkdir d; mkfifo p; umask 002; : > g; stat -c %a f d p g")
same("inherited-group", "mkdir d; chmod 2775 d; mkdir d/e; : > d/f; stat -c '%a %g' d/e d/f")
same("file-modes", "echo a > f; chmod 0 f; cat f 2>&1 || true; mkdir -m 500 d; touch d/f 2>&1 || true; (umask 777; echo b > g)")
same("fifo", "mkfifo f; for i in $(seq 20); do echo a > f & cat f; cat f & echo b > f; wait; done")
same("many-waiting-fifos", "for i in $(seq 40); do mkfifo f$i; cat f$i > o$i & done; cat a.txt; "
     "for i in $(seq 40); do echo $i > f$i; done; wait; cat o* | wc -l")
same("interrupted-fifo", "mkfifo f; timeout .1 cat f || echo $?; "
     + py("signal.signal(14, lambda *_: os._exit(0)); signal.setitimer(0, .1, .1); open('f')"))
same("fifo-beside-a-signalled-thread", "mkfifo f; " + py(
    "import threading as t; signal.signal(signal.SIGCHLD, lambda *_: 0)\ndef spawn():\n"
    " for i in range(600): os.waitpid(os.posix_spawn('/bin/true', ['true'], {}), 0)\n os.open('f', os.O_WRONLY)\n"
    "t.Thread(target=spawn, daemon=True).start(); os.open('f', 0)"))
same("interrupted-fifo-with-threads", "mkfifo f; " + py(
    "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()\n"
    "signal.signal(14, lambda *_: sys.exit()); signal.setitimer(0, .1); open('f')"), preload=False)
same("fifo-after-a-killed-reader", "mkfifo f; for i in $(seq 10); do timeout .03 cat f || true; echo $i > f & sleep .03; cat f; wait; done")
same("fifo-as-a-standard-stream", "mkfifo f g; for i in $(seq 10); do echo $i > f & uniq f g & cat g; wait; done")
same("reopened-streams", py(
    "c = ctypes.CDLL(None, use_errno=True); P = c.fopen.restype = c.freopen.restype = ctypes.c_void_p\n"
    "for path, mode in [*(('f', m) for m in 'r wx wx a a+ r+e w q w,ccs=UTF-8'.split()), ('.', 'w'), ('/dev/fd/3', 'a')]:\n"
    " for is_closed in False, True:\n"
    "  s = P(c.fopen(b'g', b'w')); c.fputs(b'old', s); is_closed and os.close(3)\n"
    "  if not c.freopen(path.encode(), mode.encode(), s): print(is_closed or ctypes.get_errno(), os.path.exists('/dev/fd/3')); continue\n"
    "  print(path, mode, c.fileno(s), c.ftell(s), os.get_inheritable(3), os.path.exists('/dev/fd/4'), c.fputs(b'new', s), c.fclose(s))\n"
    "  print([open(name).read() for name in 'fg'])"))
same("terminal", "script -qec 'echo a > /dev/tty; test -t 0 && echo b; echo c > $(tty)' /dev/null", needs="script", preload=False)
same("no-terminal", "cat /dev/tty 2>&1 || true")
same("own-socket", py("a = socket.socket(1); a.bind('s'); a.listen(); socket.socket(1).connect('s'); print(a.getsockname())\n"
                      "b = socket.create_server(('127.0.0.1', 0)); socket.create_connection(b.getsockname())"))
same("passed-descriptor", py("a, b = socket.socketpair(); socket.send_fds(a, [b'x'], [os.open('a.txt', 0)])\n"
                             "print(os.read(socket.recv_fds(b, 1, 1)[1][0], 9))"))
same("edit-in-place", "sed -i s/plain/x/ a.txt; mkdir -p d/e o; cp -p a.txt d/e; ln -s e d/l; ln a.txt d/h; mv d/e/a.txt d; "
     "tar cf t d; tar xpf t -C o; cp -a d c; install -Dm 750 a.txt i/j; gzip t; find o c i -printf '%p %m %y %n\\n' | sort")
same("times", "touch -d @1000.5 f; ln -s f l; touch -h -d @2000 l; cp -p f g; stat -c '%n %.1Y' f l g")
same("attributes", errors("os.setxattr('a.txt', 'user.a', b'1')", "os.getxattr('a.txt', 'user.a')", "os.removexattr('a.txt', 'user.b')",
                          "os.setxattr('.', 'user.a', b'', os.XATTR_REPLACE)"))
same("default-acl", py("import struct, contextlib; os.mkdir('d'); os.umask(0o077)\n"
                       "acl = struct.pack('<I', 2) + b''.join(struct.pack('<HHi', tag, 7, -1) for tag in (1, 4, 32))\n"
                       "with contextlib.suppress(OSError): os.setxattr('d', 'system.posix_acl_default', acl)") +
     "; umask 077; touch d/f; mkdir d/e; stat -c %a d/f d/e")
same("mapped-file", py("import mmap; m = mmap.mmap(os.open('a.txt', os.O_RDWR), 0); m[0] = 80; m.flush()") + "; cat a.txt")
same("watched-folder", py("import struct; c = ctypes.CDLL(None); w = c.inotify_init(); c.inotify_add_watch(w, b'.', 0x3c8)\n"
                          "open('f', 'w').close(); os.rename('f', 'g'); os.unlink('g'); events = b''\n"
                          "while len(events) < 160: events += os.read(w, 32)\n"
                          "print(sorted(struct.unpack_from('I', events, at)[0] for at in range(4, 160, 32)))"))
same("record-locks", py("f = open('a.txt', 'r+'); fcntl.lockf(f, fcntl.LOCK_EX)\n"
                        "if os.fork(): os.wait()\nelse: os.lockf(os.open('a.txt', os.O_RDWR), os.F_TLOCK, 0)") + " 2>&1 | tail -n 1")
same("coprocess", "coproc cat; echo a >&${COPROC[1]}; head -n 1 <&${COPROC[0]}; kill $!; echo b > >(cat); wait $!")
same("orphans", "(setsid sh -c 'sleep .1; cat a.txt > o' &) | cat; cat o; nohup nice env -i /bin/cat a.txt")
same("locks", "exec 3> l; flock 3; flock -n l true || echo held; flock -u 3; flock -n l echo free; exec 4> m; flock 4; exec 4>&-; "
     "flock -w 20 m echo released")
same("lease", py("import time; f = os.open('a.txt', 0); signal.pthread_sigmask(0, [signal.SIGIO])\n"
                 "fcntl.fcntl(f, fcntl.F_SETLEASE, fcntl.F_RDLCK)\n"
                 "for i in range(20): os.fork() or os._exit(os.open('a.txt', os.O_WRONLY))\n"
                 "signal.alarm(20); signal.sigwait([signal.SIGIO]); time.sleep(.1); fcntl.fcntl(f, fcntl.F_SETLEASE, fcntl.F_UNLCK)\n"
                 "for i in range(20): os.wait()"), preload=False)
same("errors", "for c in 'cat absent' 'cat a.txt/x' 'cat a.txt/' 'mkdir .' 'rmdir a.txt' 'cat .' 'mkdir /' \"cat $OUT/absent\" "
     "'ln -s l l' 'cat l' \"touch $(printf %0300d 0)\" \"mkdir $OUT\" \"rm $OUT/absent\" \"touch $OUT/no/f\" 'cat absent.env'; "
     "do $c 2>&1 || true; done; mkdir -p $PWD/x; set -C; echo 2>&1 > a.txt || true")
same("create-through-dangling-link", "ln -s no/f l; ln -s f m; for n in l m; do touch /proc/self/cwd/$n 2>&1 || true; done; ls")
same("bad-arguments", errors("os.open('', 0)", "os.open('a' * 5000, 0)", "os.open('a.txt', 0, dir_fd=999)",
                             "os.open('x', 0, dir_fd=0)", "os.fchmod(999, 0)", "os.truncate('a.txt', -1)", "os.rename('a.txt', '.')",
                             "ctypes.CDLL(None, use_errno=True).open(1, 0), ctypes.get_errno()",
                             "ctypes.CDLL(None, use_errno=True).mkdir(None, 0), ctypes.get_errno()"))
same("exec-errors", "mkdir d; echo 'echo no-shebang' > s; echo '#!/absent' > b; chmod +x s b; "
     "for c in ./d ./a.txt ./s ./b ./absent absent; do env $c 2>&1 || echo $?; done")
same("exec-from-memory", py("f = os.memfd_create('m'); os.write(f, open('/bin/echo', 'rb').read()); os.execve(f, ['echo', 'a'], {})"))
same("long-command-line", "/bin/echo $(seq 60000) | wc -c; env -i A=$(printf %0100000d 0) /usr/bin/printenv A | wc -c")
same("odd-names", "touch -- $'\\xff\\n' ' a b ' -n 'x (deleted)'; cat 'x (deleted)'; ls -b; d=$(printf %0200d 0); "
     "for i in $(seq 15); do mkdir $d; cd $d; done; echo a > f; cat f")
same("beyond-path-max", py("for i in range(25): os.mkdir('0' * 200); os.chdir('0' * 200)\n"
                           "open('f', 'w').write('a'); print(open('f').read())")
     + "; find . -name f | wc -c; rm -r 0*")
same("unnamed-file", py("f = os.open('.', os.O_TMPFILE | os.O_WRONLY); os.write(f, b'a')\n"
                        "os.link(f'/proc/self/fd/{f}', 'n', src_dir_fd=os.open('.', 0), follow_symlinks=True)") + "; cat n")
same("descriptor-limit", "ulimit -n 12; " + errors("[os.open('a.txt', flags) for flags in [os.O_RDONLY, os.O_RDWR] * 9]",
                                                   "os.open('a.txt', os.O_RDWR)", "os.close(5), os.open('a.txt', 0)"))
same("negative-descriptors", py("c = ctypes.CDLL(None, use_errno=True)\nfor fd in -1, -7: "
                                "print(c.openat(fd, b'0', 0), ctypes.get_errno(), c.mkdirat(fd, b'd', 0), ctypes.get_errno())\n"
                                "print(c.fchmod(-100, 0o700), ctypes.get_errno())"))
same("file-size-limit", "ulimit -f 1; " + errors("os.truncate('a.txt', 1 << 20)", "os.truncate('a.txt', 10)"))
same("write-then-run", "for i in $(seq 200); do echo '#!/bin/true' > s; chmod +x s; ./s; done")
same("signals-during-calls", py("signal.signal(14, lambda *_: 0); signal.setitimer(0, 2e-4, 2e-4)\nfor i in range(1500): "
                                "os.mkdir('d'); os.close(os.open('d/f', os.O_CREAT | os.O_EXCL)); os.unlink('d/f'); os.rmdir('d')\n"
                                "signal.setitimer(0, 0); print(os.open('.', 0))"))
same("own-signals", "sleep 99 & kill -STOP $!; kill -CONT $!; kill -KILL $!; wait $! || echo $?; timeout .05 sleep 99 || echo $?; "
     "set -m; sleep 99 & kill -KILL %%; wait $! || echo $?; yes | head -n 1")
same("own-zombie", py("pid = os.fork() or os._exit(0); os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT); os.kill(pid, 15)"))
same("parallel", "seq 200 | xargs -P 32 -I{} sh -c 'echo {} > f{}'; cat f* | wc -l")
same("one-winner", "seq 64 | xargs -P 32 -I{} sh -c 'mkdir lock 2>/dev/null && echo won; echo a >> log'; wc -l log")
same("threads", py("from concurrent.futures import ThreadPoolExecutor as T\n"
                   "def f(i): open(f'f{i}', 'w').write(str(i)); return int(open(f'f{i}').read())\nprint(sum(T(16).map(f, range(500))))"))
same("no-stray-descriptors", "ls /proc/self/fd; grep -E 'Sig(Blk|Ign)|Umask' /proc/self/status; ulimit -a")
same("another-preload", "echo 'int getuid(void){return 42;}' > p.c; cc -shared -fPIC p.c -o p.so; LD_PRELOAD=$PWD/p.so id -ru")


@each(CASES, MODES)
def test_work_is_undisturbed(world, case, mode):
    check_same(world, case, mode)
