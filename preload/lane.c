#include "preload/lane.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "policy/rules/wildcard.h"
#include "preload/shim.h"
#include "supervisor/protocol.h"

enum { ITEM_TEXT = 2 };

/* The items of LANE_VARIABLE, each ended by a NUL. */
static struct {
    char *start;
    char *end;
} items;

/* The folder that was named last: a search opens many files in each. Its ctime changes if it is renamed. */
static struct {
    bool busy;
    struct stat info;
    size_t length;
    char name[PATH_MAX];
} last_folder;

void lane_load(const char *description) {
    size_t size = strlen(description);
    char *copy = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED) {
        return;
    }
    for (size_t i = 0; i < size; i++) {
        if (description[i] != LANE_END) {
            copy[i] = description[i];
        }
    }
    items.start = copy;
    items.end = copy + size;
}

static bool is_plainly_allowed(const char *real, char access) {
    bool in_tree = false;
    for (const char *item = items.start; item < items.end;) {
        size_t length = strlen(item);
        if (length > ITEM_TEXT && item[1] == access) {
            const char *text = item + ITEM_TEXT;
            if (item[0] == LANE_EXCEPT && wildcard_match(text, real)) {
                return false;
            }
            size_t size = length - ITEM_TEXT;
            in_tree |=
                item[0] == LANE_TREE && strncmp(real, text, size) == 0 && (real[size] == '/' || !real[size]);
        }
        item += length + 1;
    }
    return in_tree;
}

/* These return the length of the real name that they put in `name`, or 0. */
static size_t name_descriptor(int fd, char name[PATH_MAX]) {
    static const char deleted[] = " (deleted)";
    char link[32] = "/proc/self/fd/";
    char *digit = link + strlen(link);
    for (int rest = fd; rest >= 10; rest /= 10) {
        digit++;
    }
    for (int rest = fd; *digit != '/'; rest /= 10) {
        *digit-- = (char)('0' + rest % 10);
    }
    long length =
        fd < 0 ? 0 : raw_syscall(SYS_readlinkat, AT_FDCWD, (long)link, (long)name, PATH_MAX - 1, 0, 0);
    if (length <= 0 || length == PATH_MAX - 1) {
        return 0;
    }
    name[length] = '\0';
    return strstr(name, deleted) ? 0 : (size_t)length;
}

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
           a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static size_t name_folder(int dirfd, char name[PATH_MAX]) {
    if (dirfd == AT_FDCWD) {
        long size = raw_syscall(SYS_getcwd, (long)name, PATH_MAX, 0, 0, 0, 0);
        return size > 0 && name[0] == '/' ? (size_t)size - 1 : 0;
    }
    struct stat info = {0};
    if (raw_syscall(SYS_fstat, dirfd, (long)&info, 0, 0, 0, 0) < 0 ||
        __atomic_test_and_set(&last_folder.busy, __ATOMIC_ACQUIRE)) {
        return name_descriptor(dirfd, name);
    }
    if (!last_folder.length || !is_unchanged(&info, &last_folder.info)) {
        last_folder.info = info;
        last_folder.length = name_descriptor(dirfd, last_folder.name);
    }
    size_t length = last_folder.length;
    memcpy(name, last_folder.name, length);
    __atomic_clear(&last_folder.busy, __ATOMIC_RELEASE);
    return length;
}

/* The name that a path has if no symlink lies on its way. One with ".." is left to the supervisor. */
static bool name_path(int dirfd, const char *path, char name[PATH_MAX]) {
    size_t length = path[0] == '/' ? 0 : name_folder(dirfd, name);
    if (path[0] != '/' && length <= 1) {
        return false;
    }
    while (*(path += strspn(path, "/"))) {
        size_t size = strcspn(path, "/");
        if (length + size + 2 > PATH_MAX || (size == 2 && path[0] == '.' && path[1] == '.')) {
            return false;
        }
        if (size > 1 || path[0] != '.') {
            name[length] = '/';
            memcpy(name + length + 1, path, size);
            length += size + 1;
        }
        path += size;
    }
    name[length] = '\0';
    return true;
}

long lane_open(int dirfd, const char *path, int flags, mode_t mode) {
    char real[PATH_MAX];
    if (!items.start || !path || (flags & O_PATH) || (flags & O_TMPFILE) == O_TMPFILE ||
        !name_path(dirfd, path, real)) {
        return LANE_CLOSED;
    }
    bool reads = (flags & O_ACCMODE) != O_WRONLY;
    bool writes = flags & (O_ACCMODE | O_CREAT | O_TRUNC);
    if ((reads && !is_plainly_allowed(real, 'r')) || (writes && !is_plainly_allowed(real, 'w'))) {
        return LANE_CLOSED;
    }
    const struct open_how how = {(unsigned)flags, flags & O_CREAT ? mode & ALLPERMS : 0, RESOLVE_NO_SYMLINKS};
    long result = raw_syscall(SYS_openat2, dirfd, (long)path, (long)&how, sizeof how, 0, (long)LANE_TAG);
    return result >= 0 || result == -ENOENT || result == -EEXIST || result == -EINTR ? result : LANE_CLOSED;
}

long lane_change(long number, int fd, long b, long c, long d) {
    char real[PATH_MAX];
    if (!items.start || !name_descriptor(fd, real) || !is_plainly_allowed(real, 'w')) {
        return LANE_CLOSED;
    }
    return raw_syscall(number, fd, b, c, d, 0, (long)LANE_TAG);
}
