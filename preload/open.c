#include "preload/open.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "preload/core/shim.h"
#include "preload/remote.h"

DECLARE_NEXT(openat);

/*
 * A stat is not trapped, so trying one first saves a trip to the supervisor when the file is missing. A
 * program that walks a tree finds every file, so the stat is skipped after this many hits in a row.
 */
enum { FOUND_BEFORE_SKIPPING = 32 };
static _Atomic int found_in_a_row;

static bool should_stat_first(int flags) {
    return !(flags & O_CREAT) && (flags & O_TMPFILE) != O_TMPFILE && found_in_a_row < FOUND_BEFORE_SKIPPING;
}

static int count_result(int fd) {
    if (fd < 0) {
        found_in_a_row = 0;
    } else if (found_in_a_row < FOUND_BEFORE_SKIPPING) {
        found_in_a_row++;
    }
    return fd;
}

bool is_fifo(int dirfd, const char *path) {
    struct stat info = {0};
    return raw_syscall(SYS_newfstatat, dirfd, (long)path, (long)&info, 0, 0, 0) == 0 &&
           S_ISFIFO(info.st_mode);
}

bool open_should_retry(int dirfd, const char *path) {
    return errno == EINTR && !is_fifo(dirfd, path);
}

static int open_trapped(int dirfd, const char *path, int flags, mode_t mode) {
    int fd = -1;
    if ((flags & O_CREAT) && (flags & O_EXCL)) {
        UNINTERRUPTED(fd, fd < 0, NEXT(openat)(dirfd, path, flags, mode));
        return fd;
    }
    do {
        fd = NEXT(openat)(dirfd, path, flags, mode);
    } while (fd < 0 && open_should_retry(dirfd, path));
    return fd;
}

int shim_open(int dirfd, const char *path, int flags, mode_t mode) {
    if (flags & O_PATH) {
        return NEXT(openat)(dirfd, path, flags, mode);
    }
    if (should_stat_first(flags) && is_missing(dirfd, path, !(flags & O_NOFOLLOW))) {
        return count_result(-1);
    }
    int fd = shim.socket ? with_errno(remote_call(SYS_openat, dirfd, (long)path, flags, mode, 0))
                         : open_trapped(dirfd, path, flags, mode);
    /* A session leader acquires a terminal by opening it. The supervisor did the open, so ask for it. */
    if (fd >= 0 && !(flags & O_NOCTTY) && strncmp(path, "/dev/pts/", strlen("/dev/pts/")) == 0) {
        raw_syscall(SYS_ioctl, fd, TIOCSCTTY, 0, 0, 0, 0);
    }
    return count_result(fd);
}

#define OPEN_WITH_MODE(dirfd)                                                                                \
    va_list rest;                                                                                            \
    va_start(rest, flags);                                                                                   \
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;          \
    va_end(rest);                                                                                            \
    return shim_open(dirfd, path, flags, mode)

EXPORT int open(const char *path, int flags, ...) {
    OPEN_WITH_MODE(AT_FDCWD);
}

EXPORT int openat(int dirfd, const char *path, int flags, ...) {
    OPEN_WITH_MODE(dirfd);
}

EXPORT int creat(const char *path, mode_t mode) {
    return shim_open(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

/* What _FORTIFY_SOURCE turns an open without a mode into. */
EXPORT int __open_2(const char *path, int flags);
int __open_2(const char *path, int flags) {
    return shim_open(AT_FDCWD, path, flags, 0);
}

EXPORT int __openat_2(int dirfd, const char *path, int flags);
int __openat_2(int dirfd, const char *path, int flags) {
    return shim_open(dirfd, path, flags, 0);
}

ALIAS(open64, open);
ALIAS(openat64, openat);
ALIAS(creat64, creat);
ALIAS(__open64_2, __open_2);
ALIAS(__openat64_2, __openat_2);
