/* The trapped calls that change names, metadata or another process. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include "preload/core/shim.h"
#include "preload/remote.h"

enum { HERE = AT_FDCWD, NOFOLLOW = AT_SYMLINK_NOFOLLOW, SYS_FCHMODAT2 = 452, NS_PER_US = 1000 };

#define REMOTE(number, a, b, c, d, e, ...)                                                                   \
    remote_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))
#define AS(...) (shim.socket ? REMOTE(__VA_ARGS__, 0, 0, 0, 0) : REMOTE_PROCEED)

/* `direct` sends the call to the supervisor under the preload engine. Otherwise it yields REMOTE_PROCEED. */
// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own
#define CHANGE(name, parameters, arguments, direct)                                                          \
    DECLARE_NEXT(name);                                                                                      \
    EXPORT int name parameters {                                                                             \
        long result = (direct);                                                                              \
        if (result != REMOTE_PROCEED) {                                                                      \
            return with_errno(result);                                                                       \
        }                                                                                                    \
        UNINTERRUPTED(result, result < 0, NEXT(name) arguments);                                             \
        return (int)result;                                                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

static const struct timespec *from_timevals(const struct timeval *given, struct timespec times[2]) {
    for (int i = 0; given && i < 2; i++) {
        times[i] = (struct timespec){given[i].tv_sec, given[i].tv_usec * NS_PER_US};
    }
    return given ? times : NULL;
}

static const struct timespec *from_utimbuf(const struct utimbuf *given, struct timespec times[2]) {
    return given ? from_timevals((struct timeval[]){{given->actime, 0}, {given->modtime, 0}}, times) : NULL;
}

static long remove_remotely(const char *path) {
    long result = AS(SYS_unlinkat, HERE, path);
    return result == -EISDIR ? AS(SYS_unlinkat, HERE, path, AT_REMOVEDIR) : result;
}

#define TIMES(given) from_timevals(given, (struct timespec[2]){0})

// clang-format off
CHANGE(mkdir, (const char *path, mode_t mode), (path, mode), AS(SYS_mkdirat, HERE, path, mode))
CHANGE(mkdirat, (int dir, const char *path, mode_t mode), (dir, path, mode), AS(SYS_mkdirat, dir, path, mode))
CHANGE(mknod, (const char *path, mode_t mode, dev_t device), (path, mode, device),
       AS(SYS_mknodat, HERE, path, mode, device))
CHANGE(mknodat, (int dir, const char *path, mode_t mode, dev_t device), (dir, path, mode, device),
       AS(SYS_mknodat, dir, path, mode, device))
CHANGE(mkfifo, (const char *path, mode_t mode), (path, mode), AS(SYS_mknodat, HERE, path, mode | S_IFIFO))
CHANGE(mkfifoat, (int dir, const char *path, mode_t mode), (dir, path, mode),
       AS(SYS_mknodat, dir, path, mode | S_IFIFO))
CHANGE(symlink, (const char *text, const char *path), (text, path), AS(SYS_symlinkat, text, HERE, path))
CHANGE(symlinkat, (const char *text, int dir, const char *path), (text, dir, path),
       AS(SYS_symlinkat, text, dir, path))

CHANGE(unlink, (const char *path), (path), AS(SYS_unlinkat, HERE, path, 0))
CHANGE(unlinkat, (int dir, const char *path, int flags), (dir, path, flags),
       AS(SYS_unlinkat, dir, path, flags))
CHANGE(rmdir, (const char *path), (path), AS(SYS_unlinkat, HERE, path, AT_REMOVEDIR))
CHANGE(remove, (const char *path), (path), remove_remotely(path))

CHANGE(rename, (const char *from, const char *to), (from, to), AS(SYS_renameat2, HERE, from, HERE, to))
CHANGE(renameat, (int dir, const char *from, int to_dir, const char *to), (dir, from, to_dir, to),
       AS(SYS_renameat2, dir, from, to_dir, to))
CHANGE(renameat2, (int dir, const char *from, int to_dir, const char *to, unsigned flags),
       (dir, from, to_dir, to, flags), AS(SYS_renameat2, dir, from, to_dir, to, flags))
CHANGE(link, (const char *from, const char *to), (from, to), AS(SYS_linkat, HERE, from, HERE, to))
CHANGE(linkat, (int dir, const char *from, int to_dir, const char *to, int flags),
       (dir, from, to_dir, to, flags), AS(SYS_linkat, dir, from, to_dir, to, flags))

CHANGE(truncate, (const char *path, off_t size), (path, size), AS(SYS_truncate, path, size))
CHANGE(chmod, (const char *path, mode_t mode), (path, mode), AS(SYS_fchmodat, HERE, path, mode))
CHANGE(lchmod, (const char *path, mode_t mode), (path, mode), AS(SYS_FCHMODAT2, HERE, path, mode, NOFOLLOW))
CHANGE(fchmod, (int fd, mode_t mode), (fd, mode), AS(SYS_fchmod, fd, mode))
CHANGE(fchmodat, (int dir, const char *path, mode_t mode, int flags), (dir, path, mode, flags),
       AS(SYS_FCHMODAT2, dir, path, mode, flags))
CHANGE(chown, (const char *path, uid_t user, gid_t group), (path, user, group),
       AS(SYS_fchownat, HERE, path, user, group))
CHANGE(lchown, (const char *path, uid_t user, gid_t group), (path, user, group),
       AS(SYS_fchownat, HERE, path, user, group, NOFOLLOW))
CHANGE(fchown, (int fd, uid_t user, gid_t group), (fd, user, group), AS(SYS_fchown, fd, user, group))
CHANGE(fchownat, (int dir, const char *path, uid_t user, gid_t group, int flags),
       (dir, path, user, group, flags), AS(SYS_fchownat, dir, path, user, group, flags))

CHANGE(utime, (const char *path, const struct utimbuf *times), (path, times),
       AS(SYS_utimensat, HERE, path, from_utimbuf(times, (struct timespec[2]){0})))
CHANGE(utimes, (const char *path, const struct timeval times[2]), (path, times),
       AS(SYS_utimensat, HERE, path, TIMES(times)))
CHANGE(lutimes, (const char *path, const struct timeval times[2]), (path, times),
       AS(SYS_utimensat, HERE, path, TIMES(times), NOFOLLOW))
CHANGE(futimes, (int fd, const struct timeval times[2]), (fd, times), AS(SYS_utimensat, fd, 0, TIMES(times)))
CHANGE(futimesat, (int dir, const char *path, const struct timeval times[2]), (dir, path, times),
       AS(SYS_utimensat, dir, path, TIMES(times)))
CHANGE(futimens, (int fd, const struct timespec times[2]), (fd, times), AS(SYS_utimensat, fd, 0, times))
CHANGE(utimensat, (int dir, const char *path, const struct timespec times[2], int flags),
       (dir, path, times, flags), AS(SYS_utimensat, dir, path, times, flags))

CHANGE(setxattr, (const char *path, const char *name, const void *value, size_t size, int flags),
       (path, name, value, size, flags), AS(SYS_setxattr, path, name, value, size, flags))
CHANGE(lsetxattr, (const char *path, const char *name, const void *value, size_t size, int flags),
       (path, name, value, size, flags), AS(SYS_lsetxattr, path, name, value, size, flags))
CHANGE(fsetxattr, (int fd, const char *name, const void *value, size_t size, int flags),
       (fd, name, value, size, flags), AS(SYS_fsetxattr, fd, name, value, size, flags))
CHANGE(removexattr, (const char *path, const char *name), (path, name), AS(SYS_removexattr, path, name))
CHANGE(lremovexattr, (const char *path, const char *name), (path, name), AS(SYS_lremovexattr, path, name))
CHANGE(fremovexattr, (int fd, const char *name), (fd, name), AS(SYS_fremovexattr, fd, name))

CHANGE(kill, (pid_t pid, int number), (pid, number), AS(SYS_kill, pid, number))
CHANGE(killpg, (pid_t group, int number), (group, number), group < 0 ? -EINVAL : AS(SYS_kill, -group, number))
CHANGE(setsid, (void), (), REMOTE_PROCEED)
// clang-format on

ALIAS(truncate64, truncate);

/* A signal interrupts the wait for a lock without permwrap too, so that EINTR is passed on. */
DECLARE_NEXT(flock);
EXPORT int flock(int fd, int operation) {
    int result = 0;
    do {
        result = NEXT(flock)(fd, operation);
    } while (result < 0 && errno == EINTR && (operation & LOCK_NB));
    return result;
}
