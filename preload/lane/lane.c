#include "preload/lane/lane.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "preload/core/shim.h"
#include "preload/lane/names.h"
#include "preload/lane/rules.h"
#include "preload/protocol/protocol.h"

enum { WRITING = O_ACCMODE | O_CREAT | O_TRUNC };

static bool is_open;
/* Until this is set, every folder that the process holds came by the lane, and so may plainly be read. */
static _Atomic bool has_other_folders;

void lane_load(const char *description) {
    is_open = rules_load(description);
}

/* With no symlink on the way, the name that was checked is the file's real one. */
static long open_by_real_name(int dirfd, const char *path, int flags, mode_t mode) {
    const struct open_how how = {(unsigned)flags, flags & O_CREAT ? mode & ALLPERMS : 0, RESOLVE_NO_SYMLINKS};
    return raw_syscall(SYS_openat2, dirfd, (long)path, (long)&how, sizeof how, 0, (long)LANE_TAG);
}

static long settled(long result) {
    return result >= 0 || result == -ENOENT || result == -EEXIST || result == -EINTR ? result : LANE_CLOSED;
}

/* Its config may name any file as a hook or a script, and only the supervisor reads that. */
static bool is_in_nested_repository(const char *real, size_t length) {
    static const char marker[] = "/.git";
    char name[PATH_MAX + sizeof marker];
    memcpy(name, real, length);
    for (size_t top = rules_tree_length(); length-- > top + 1;) {
        if (real[length] == '/') {
            memcpy(name + length, marker, sizeof marker);
            char first;
            if (raw_syscall(SYS_readlinkat, AT_FDCWD, (long)name, (long)&first, 1, 0, 0) != -ENOENT) {
                return true;
            }
        }
    }
    return false;
}

static long open_by_full_name(int dirfd, const char *path, int flags, mode_t mode) {
    char real[PATH_MAX];
    size_t length = name_path(dirfd, path, real);
    bool reads = (flags & O_ACCMODE) != O_WRONLY;
    if ((reads && !rules_allow(real, length, 'r')) ||
        ((flags & WRITING) && (!rules_allow(real, length, 'w') || is_in_nested_repository(real, length)))) {
        return LANE_CLOSED;
    }
    long result = open_by_real_name(dirfd, path, flags, mode);
    if (result >= 0 && (flags & O_DIRECTORY) && dirfd != AT_FDCWD) {
        name_remember((int)result, real, length);
    }
    return settled(result);
}

long lane_open(int dirfd, const char *path, int flags, mode_t mode) {
    if (!is_open || !path || (flags & O_TMPFILE) == O_TMPFILE) {
        return LANE_CLOSED;
    }
    bool by_name = dirfd != AT_FDCWD && !(flags & WRITING) && !has_other_folders && rules_allow_name(path);
    return by_name ? settled(open_by_real_name(dirfd, path, flags, mode))
                   : open_by_full_name(dirfd, path, flags, mode);
}

void lane_note_other(int fd) {
    struct stat info = {0};
    if (is_open && fd >= 0 &&
        (raw_syscall(SYS_fstat, fd, (long)&info, 0, 0, 0, 0) < 0 || S_ISDIR(info.st_mode))) {
        has_other_folders = true;
    }
}

long lane_change(long number, int fd, long b, long c, long d) {
    char real[PATH_MAX];
    if (!is_open || !rules_allow(real, name_descriptor(fd, real), 'w')) {
        return LANE_CLOSED;
    }
    return raw_syscall(number, fd, b, c, d, 0, (long)LANE_TAG);
}

long lane_entry(long number, int dirfd, const char *path, long c) {
    char name[PATH_MAX];
    if (!is_open || !path || !rules_allow(name, name_path(dirfd, path, name), 'w')) {
        return LANE_CLOSED;
    }
    const char *slash = strrchr(path, '/');
    if (!slash) {
        return raw_syscall(number, dirfd, (long)path, c, 0, 0, (long)LANE_TAG);
    }
    size_t length = (size_t)(slash - path);
    if (length == 0 || length >= sizeof name || !slash[1]) {
        return LANE_CLOSED;
    }
    *(char *)mempcpy(name, path, length) = '\0';
    long parent = open_by_real_name(dirfd, name, O_PATH | O_DIRECTORY | O_CLOEXEC, 0);
    if (parent < 0) {
        return LANE_CLOSED;
    }
    long result = raw_syscall(number, parent, (long)(slash + 1), c, 0, 0, (long)LANE_TAG);
    raw_syscall(SYS_close, parent, 0, 0, 0, 0, 0);
    return result;
}
