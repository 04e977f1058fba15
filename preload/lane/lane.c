#include "preload/lane/lane.h"

#include <fcntl.h>
#include <linux/openat2.h>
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
static long open_by_real_name(int dirfd, const char *path, int flags) {
    const struct open_how how = {(unsigned)flags, 0, RESOLVE_NO_SYMLINKS};
    return raw_syscall(SYS_openat2, dirfd, (long)path, (long)&how, sizeof how, 0, (long)LANE_TAG);
}

static long settled(long result) {
    return result >= 0 || result == -ENOENT || result == -EINTR ? result : LANE_CLOSED;
}

static long open_by_full_name(int dirfd, const char *path, int flags) {
    char real[PATH_MAX];
    size_t length = name_path(dirfd, path, real);
    if (!rules_allow(real, length)) {
        return LANE_CLOSED;
    }
    long result = open_by_real_name(dirfd, path, flags);
    if (result >= 0 && (flags & O_DIRECTORY) && dirfd != AT_FDCWD) {
        name_remember((int)result, real, length);
    }
    return settled(result);
}

long lane_open(int dirfd, const char *path, int flags) {
    if (!is_open || !path || (flags & WRITING)) {
        return LANE_CLOSED;
    }
    bool by_name = dirfd != AT_FDCWD && !has_other_folders && rules_allow_name(path);
    return by_name ? settled(open_by_real_name(dirfd, path, flags)) : open_by_full_name(dirfd, path, flags);
}

void lane_note_other(int fd) {
    struct stat info = {0};
    if (is_open && fd >= 0 &&
        (raw_syscall(SYS_fstat, fd, (long)&info, 0, 0, 0, 0) < 0 || S_ISDIR(info.st_mode))) {
        has_other_folders = true;
    }
}
