/*
 * All runs of a user share one empty file, in which each path stands for the byte at its hash. A rename locks
 * the bytes of its two names for writing, and those of the folders above them for reading. The kernel drops
 * the locks when the descriptor is closed, so a run that dies leaves none behind.
 */
#include "supervisor/monitor/files/rename_lock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/clock.h"

enum { LONGEST_WAIT_MS = 2000, FIRST_PAUSE_US = 50, LONGEST_PAUSE_US = 2000 };

/* FNV-1a, which every run computes alike, and which passes through the hash of each folder on its way. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
#define HASH_PRIME UINT64_C(0x100000001b3)

static int lock_byte(int fd, uint64_t hash, short type) {
    struct flock byte = {.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)(hash >> 2), .l_len = 1};
    return (int)or_errno(fcntl(fd, F_OFD_SETLK, &byte));
}

/*
 * Locks the folders above a path, but for those within its first `skipped` bytes, and yields the path's own
 * hash. Case is ignored, as some disks do.
 */
static int lock_folders(int fd, const char *path, size_t skipped, uint64_t *ret_hash) {
    uint64_t hash = HASH_START;
    for (size_t i = 0; path[i]; i++) {
        int result = path[i] == '/' && i > 0 && i >= skipped ? lock_byte(fd, hash, F_RDLCK) : 0;
        if (result < 0) {
            return result;
        }
        hash = (hash ^ ((unsigned char)path[i] | 0x20U)) * HASH_PRIME;
    }
    *ret_hash = hash;
    return 0;
}

/* Returns the descriptor that holds the locks, or -errno with none held, so that two runs cannot deadlock. */
static int try_lock(const struct places *places, const char *from, const char *to) {
    int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
    AUTO_FD int fd = open(places->rename_locks, flags, S_IRUSR | S_IWUSR);
    if (fd < 0 && errno == ENOENT && file_make_dirs(places->link_dir) == 0) {
        fd = open(places->rename_locks, flags, S_IRUSR | S_IWUSR);
    }
    size_t common = 0;
    while (from[common] && from[common] == to[common]) {
        common++;
    }
    uint64_t hashes[2] = {0};
    int result = fd < 0 ? -errno : lock_folders(fd, from, 0, &hashes[0]);
    result = result < 0 ? result : lock_folders(fd, to, common, &hashes[1]);
    for (size_t i = 0; result == 0 && i < COUNT(hashes); i++) {
        result = lock_byte(fd, hashes[i], F_WRLCK);
    }
    return result < 0 ? result : take_fd(&fd);
}

static int wait_for_lock(struct call *call, const char *from, const char *to) {
    int fd = -EAGAIN;
    long deadline = now_ms() + LONGEST_WAIT_MS;
    pool_before_wait(&call->shared->pool);
    for (unsigned pause = FIRST_PAUSE_US; fd == -EAGAIN && now_ms() < deadline;) {
        usleep(pause);
        pause = pause < LONGEST_PAUSE_US ? 2 * pause : FIRST_PAUSE_US;
        fd = try_lock(call->plan->places, from, to);
    }
    pool_after_wait(&call->shared->pool);
    return fd;
}

int rename_lock(struct call *call, const char *from, const char *to) {
    int fd = try_lock(call->plan->places, from, to);
    fd = call_own(call, fd == -EAGAIN ? wait_for_lock(call, from, to) : fd);
    if (fd >= 0) {
        return 0;
    }
    call_refuse(call, arena_printf(call->arena, "renaming %s", from),
                fd == -EAGAIN
                    ? "another command is in the middle of a rename there, and may have been stopped"
                    : arena_printf(call->arena, "cannot lock %s: %s", call->plan->places->rename_locks,
                                   strerror(-fd)),
                false);
    return fd == -EAGAIN ? -EBUSY : -EACCES;
}
