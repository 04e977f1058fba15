#include "preload/lane/names.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "preload/core/shim.h"

enum { SLOTS = 61, SLOT_NAME = 472 };

/* A search opens many files in each folder. A folder's ctime changes if it is renamed. */
static struct slot {
    dev_t device;
    ino_t inode;
    struct timespec changed;
    unsigned length;
    bool busy; /* another thread, or the code that a signal interrupted, is using the slot */
    char name[SLOT_NAME];
} slots[SLOTS];

static size_t name_descriptor(int fd, char name[PATH_MAX]) {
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
    return strstr(name, " (deleted)") ? 0 : (size_t)length;
}

static struct slot *take_slot(int fd, struct stat *info) {
    if (raw_syscall(SYS_fstat, fd, (long)info, 0, 0, 0, 0) < 0) {
        return NULL;
    }
    struct slot *slot = &slots[info->st_ino % SLOTS];
    return __atomic_test_and_set(&slot->busy, __ATOMIC_ACQUIRE) ? NULL : slot;
}

static void fill(struct slot *slot, const struct stat *info, const char *name, size_t length) {
    slot->device = info->st_dev;
    slot->inode = info->st_ino;
    slot->changed = info->st_ctim;
    slot->length = length <= sizeof slot->name ? (unsigned)length : 0;
    memcpy(slot->name, name, slot->length);
}

void name_remember(int fd, const char *name, size_t length) {
    struct stat info = {0};
    struct slot *slot = take_slot(fd, &info);
    if (slot) {
        fill(slot, &info, name, length);
        __atomic_clear(&slot->busy, __ATOMIC_RELEASE);
    }
}

static size_t name_folder(int dirfd, char name[PATH_MAX]) {
    if (dirfd == AT_FDCWD) {
        long size = raw_syscall(SYS_getcwd, (long)name, PATH_MAX, 0, 0, 0, 0);
        return size > 0 && name[0] == '/' ? (size_t)size - 1 : 0;
    }
    struct stat info = {0};
    struct slot *slot = take_slot(dirfd, &info);
    if (!slot) {
        return name_descriptor(dirfd, name);
    }
    size_t length = slot->length;
    if (length && slot->inode == info.st_ino && slot->device == info.st_dev &&
        slot->changed.tv_sec == info.st_ctim.tv_sec && slot->changed.tv_nsec == info.st_ctim.tv_nsec) {
        memcpy(name, slot->name, length);
    } else {
        length = name_descriptor(dirfd, name);
        fill(slot, &info, name, length);
    }
    __atomic_clear(&slot->busy, __ATOMIC_RELEASE);
    return length;
}

size_t name_path(int dirfd, const char *path, char name[PATH_MAX]) {
    name[0] = '\0';
    size_t length = path[0] == '/' ? 0 : name_folder(dirfd, name);
    if (path[0] != '/' && length <= 1) {
        return 0;
    }
    for (size_t size = 0; *path; path += size + (path[size] == '/')) {
        size = (size_t)(strchrnul(path, '/') - path);
        if (length + size + 2 > PATH_MAX || (size == 2 && path[0] == '.' && path[1] == '.')) {
            return 0;
        }
        if (size > 1 || (size == 1 && path[0] != '.')) {
            name[length] = '/';
            memcpy(name + length + 1, path, size);
            length += size + 1;
        }
    }
    name[length] = '\0';
    return length;
}
