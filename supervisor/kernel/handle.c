#include "supervisor/kernel/handle.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"

/* The headers of Linux 5.15 lack these. */
#define FUSE_MAGIC 0x65735546
#define EXFAT_MAGIC 0x2011bab0
#define NTFS_MAGIC 0x5346544e
#define NTFS3_MAGIC 0x7366746e
#define CIFS_MAGIC 0xff534d42
#define SMB2_MAGIC 0xfe534d42
#define HFSPLUS_MAGIC 0x482b
#define VBOXSF_MAGIC 0x786f4256

static dev_t folding_disk;
static int links = -1; /* /proc/self/fd, which is quicker to keep open than to look up for each call */

int handles_init(void) {
    links = handle_open(AT_FDCWD, "/proc/self/fd", 0, 0);
    return links < 0 ? links : 0;
}

int open_limited(int directory, const char *path, int flags, uint64_t resolve) {
    const struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC), .resolve = resolve};
    long fd = syscall(SYS_openat2, directory, path, &how, sizeof how);
    return fd < 0 ? -errno : (int)fd;
}

int handle_open(int directory, const char *path, int flags, uint64_t resolve) {
    return open_limited(directory, path, flags | O_PATH, resolve);
}

int handle_reopen(int handle, int flags, mode_t mode) {
    struct decimal buffer;
    int fd = openat(links, decimal(&buffer, handle), (flags & ~O_NOFOLLOW) | O_NOCTTY | O_CLOEXEC, mode);
    return fd < 0 ? -errno : fd;
}

struct handle_link handle_link(int handle) {
    struct decimal buffer;
    struct handle_link link;
    stpcpy(stpcpy(link.path, "/proc/self/fd/"), decimal(&buffer, handle));
    return link;
}

static int describe(int directory, const char *name, int flags, struct statx *ret_info) {
    unsigned wanted = STATX_TYPE | STATX_MODE | STATX_NLINK | STATX_UID | STATX_INO | STATX_CTIME |
                      STATX_BTIME | STATX_MNT_ID | STATX_GID | STATX_SIZE | STATX_MTIME;
    flags |= AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC;
    return statx(directory, name, flags, wanted, ret_info) < 0 ? -errno : 0;
}

int handle_stat(int handle, const char *name, struct statx *ret_info) {
    return describe(handle, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, ret_info);
}

int handle_stat_followed(const char *path, struct statx *ret_info) {
    return describe(AT_FDCWD, path, 0, ret_info);
}

dev_t device_of(const struct statx *info) {
    return makedev(info->stx_dev_major, info->stx_dev_minor);
}

int handle_approach(const char **path) {
    AUTO_FD int folder = -1;
    const char *rest = *path;
    for (const char *end; strnlen(rest, PATH_MAX) == PATH_MAX; rest = end + 1) {
        char part[PATH_MAX];
        if (!(end = memrchr(rest, '/', PATH_MAX - 1))) {
            return -1;
        }
        *(char *)mempcpy(part, rest, (size_t)(end - rest)) = '\0';
        int next = handle_open(folder < 0 ? AT_FDCWD : folder, part, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
        close_fd(&folder);
        if ((folder = next) < 0) {
            return -1;
        }
    }
    *path = rest;
    return take_fd(&folder);
}

int handle_has_writers(int fd) {
    /* The kernel gives no read lease on a file that is open for writing. Breaking one must kill nobody. */
    if (fcntl(fd, F_SETSIG, SIGURG) < 0 || fcntl(fd, F_SETLEASE, F_RDLCK) < 0) {
        return errno == EAGAIN ? 1 : -errno;
    }
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return 0;
}

bool same_file(const struct statx *a, const struct statx *b) {
    return a->stx_ino == b->stx_ino && device_of(a) == device_of(b);
}

int handle_read_link(int handle, struct arena *arena, char **ret_text) {
    struct decimal buffer;
    char text[PATH_MAX];
    ssize_t length = readlinkat(links, decimal(&buffer, handle), text, sizeof text);
    if (length < 0) {
        return errno == ENAMETOOLONG ? -ENAMETOOLONG : -EACCES;
    }
    *ret_text = arena_strndup(arena, text, (size_t)length);
    return 0;
}

bool handle_folds_case(int folder) {
    int flags = 0;
    return ioctl(folder, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_CASEFOLD_FL);
}

void handle_examine_disk(const char *folder) {
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statx info;
    if (handle_folds_case(fd) && handle_stat(fd, "", &info) == 0) {
        folding_disk = device_of(&info);
    }
}

enum filesystem handle_filesystem(int handle, const struct statx *info) {
    /* 9p and FUSE carry the disks of Windows and macOS into WSL and Docker. */
    static const unsigned long may_ignore_case[] = {
        V9FS_MAGIC,  FUSE_MAGIC, MSDOS_SUPER_MAGIC, EXFAT_MAGIC,   NTFS_MAGIC,
        NTFS3_MAGIC, CIFS_MAGIC, SMB2_MAGIC,        HFSPLUS_MAGIC, VBOXSF_MAGIC};
    static _Atomic dev_t last_plain; /* most runs touch one disk */
    if (device_of(info) == folding_disk) {
        return FILESYSTEM_MAY_IGNORE_CASE;
    }
    struct statfs system;
    if (device_of(info) == last_plain || fstatfs(handle, &system) < 0) {
        return FILESYSTEM_PLAIN;
    }
    for (size_t i = 0; i < COUNT(may_ignore_case); i++) {
        if ((unsigned long)system.f_type == may_ignore_case[i]) {
            return FILESYSTEM_MAY_IGNORE_CASE;
        }
    }
    if (system.f_type == PROC_SUPER_MAGIC) {
        return FILESYSTEM_PROC;
    }
    last_plain = device_of(info);
    return FILESYSTEM_PLAIN;
}
