/*
 * lsof, fuser, ss and netstat find a port's owner by the links in /proc/PID/fd, which Landlock closes for any
 * other run. Only after the kernel has refused such a link is the supervisor asked about it.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "preload/core/shim.h"
#include "preload/protocol/protocol.h"
#include "preload/remote.h"

DECLARE_NEXT(fstatat);
DECLARE_NEXT(statx);
DECLARE_NEXT(readlinkat);

/* An allocator may make these calls as it starts, before the shim has loaded, and dlsym would reenter it. */
#define IS_FOUND(symbol) (__atomic_load_n(&next_##symbol.function, __ATOMIC_RELAXED) != NULL)

static bool is_numbered(const char *path) {
    size_t length = path ? strlen(path) : 0;
    return length > 0 && path[length - 1] >= '0' && path[length - 1] <= '9';
}

/* For a call that has failed. Whether the path is a link to a socket that this run may know of. */
static bool is_known_socket(int dirfd, const char *path, struct stat *ret_info) {
    if (errno != EACCES || !is_numbered(path)) {
        return false;
    }
    int result = shim_prctl(STAT_SOCKET_OPTION, dirfd, (long)path, (long)ret_info);
    errno = EACCES;
    return result == 0;
}

static int stat_or_ask(int dirfd, const char *path, struct stat *ret_info, int flags) {
    int result =
        IS_FOUND(fstatat)
            ? NEXT(fstatat)(dirfd, path, ret_info, flags)
            : with_errno(raw_syscall(SYS_newfstatat, dirfd, (long)path, (long)ret_info, flags, 0, 0));
    return result < 0 && !(flags & AT_SYMLINK_NOFOLLOW) && is_known_socket(dirfd, path, ret_info) ? 0
                                                                                                  : result;
}

EXPORT int fstatat(int dirfd, const char *path, struct stat *ret_info, int flags) {
    return stat_or_ask(dirfd, path, ret_info, flags);
}

EXPORT int stat(const char *path, struct stat *ret_info) {
    return stat_or_ask(AT_FDCWD, path, ret_info, 0);
}

EXPORT int statx(int dirfd, const char *path, int flags, unsigned mask, struct statx *ret_info) {
    int result = IS_FOUND(statx)
                     ? NEXT(statx)(dirfd, path, flags, mask, ret_info)
                     : with_errno(raw_syscall(SYS_statx, dirfd, (long)path, flags, mask, (long)ret_info, 0));
    struct stat info;
    if (result == 0 || (flags & AT_SYMLINK_NOFOLLOW) || !is_known_socket(dirfd, path, &info)) {
        return result;
    }
    *ret_info = (struct statx){.stx_mask = STATX_TYPE | STATX_MODE | STATX_UID | STATX_GID | STATX_INO,
                               .stx_mode = (uint16_t)info.st_mode,
                               .stx_uid = info.st_uid,
                               .stx_gid = info.st_gid,
                               .stx_ino = info.st_ino,
                               .stx_dev_major = major(info.st_dev),
                               .stx_dev_minor = minor(info.st_dev)};
    return 0;
}

/* Writes "socket:[INODE]" as readlink would: cut to fit, and without a NUL. */
static ssize_t write_link(ino_t inode, char *buffer, size_t size) {
    static const char prefix[] = "socket:[";
    char text[32];
    char *start = text + sizeof text;
    *--start = ']';
    do {
        *--start = (char)('0' + inode % 10);
    } while (inode /= 10);
    start = memcpy(start - (sizeof prefix - 1), prefix, sizeof prefix - 1);
    size_t length = (size_t)(text + sizeof text - start);
    length = length < size ? length : size;
    memcpy(buffer, start, length);
    return (ssize_t)length;
}

static ssize_t read_link_or_ask(int dirfd, const char *path, char *buffer, size_t size) {
    ssize_t length =
        IS_FOUND(readlinkat)
            ? NEXT(readlinkat)(dirfd, path, buffer, size)
            : with_errno(raw_syscall(SYS_readlinkat, dirfd, (long)path, (long)buffer, (long)size, 0, 0));
    struct stat info;
    return length < 0 && is_known_socket(dirfd, path, &info) ? write_link(info.st_ino, buffer, size) : length;
}

EXPORT ssize_t readlinkat(int dirfd, const char *path, char *buffer, size_t size) {
    return read_link_or_ask(dirfd, path, buffer, size);
}

EXPORT ssize_t readlink(const char *path, char *buffer, size_t size) {
    return read_link_or_ask(AT_FDCWD, path, buffer, size);
}

/* What _FORTIFY_SOURCE turns them into where it knows the buffer's room, but not the size that is passed. */
EXPORT ssize_t __readlinkat_chk(int dirfd, const char *path, char *buffer, size_t size, size_t room);
ssize_t __readlinkat_chk(int dirfd, const char *path, char *buffer, size_t size, size_t room) {
    if (size > room) {
        abort();
    }
    return read_link_or_ask(dirfd, path, buffer, size);
}

EXPORT ssize_t __readlink_chk(const char *path, char *buffer, size_t size, size_t room);
ssize_t __readlink_chk(const char *path, char *buffer, size_t size, size_t room) {
    return __readlinkat_chk(AT_FDCWD, path, buffer, size, room);
}

ALIAS(stat64, stat);
ALIAS(fstatat64, fstatat);
