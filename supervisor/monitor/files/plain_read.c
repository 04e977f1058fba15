#include "supervisor/monitor/files/plain_read.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/hash_set.h"
#include "supervisor/kernel/process.h"
#include "supervisor/monitor/files/handlers.h"
#include "supervisor/monitor/paths/permit.h"

/* musl passes this one, which glibc defines as 0. */
#if defined(__aarch64__)
enum { KERNEL_O_LARGEFILE = 0400000 };
#else
enum { KERNEL_O_LARGEFILE = 0100000 };
#endif
enum { PLAIN_FLAGS = O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW | O_DIRECTORY | KERNEL_O_LARGEFILE };

/* Any write, rename or chmod changes a file's ctime, but only from one clock tick to the next. */
static uint64_t hash_version(const struct statx *info) {
    uint64_t changed = (uint64_t)info->stx_ctime.tv_sec << 32 | info->stx_ctime.tv_nsec;
    return hash_file(hash_file(changed, info) ^ info->stx_mode, info);
}

static uint64_t hash_learnt(const char *path, const struct statx *info) {
    return hash_text(hash_version(info), path);
}

/* Opens the name and checks that it is still the file `expected`. The open must not block, since a FIFO could
 * have taken the name meanwhile. */
static long open_expected(const char *path, int flags, uint64_t limits, const struct statx *expected) {
    AUTO_FD int fd = open_limited(AT_FDCWD, path, flags | O_NOCTTY | O_NONBLOCK, limits);
    struct statx opened;
    bool is_expected = fd >= 0 && handle_stat(fd, "", &opened) == 0 &&
                       hash_version(&opened) == hash_version(expected) &&
                       handle_filesystem(fd, &opened) == FILESYSTEM_PLAIN;
    return is_expected && ((flags & O_NONBLOCK) || fcntl(fd, F_SETFL, 0) == 0) ? take_fd(&fd) : CALL_RETRY;
}

/* Compilers and loaders ask for the same few files over and over, and a run's rules cannot change. */
static _Atomic uint64_t *slot_for(const struct call *call, uint64_t hash) {
    return &call->shared->plain_reads->allowed[hash % COUNT(call->shared->plain_reads->allowed)];
}

/* A project may lie below /usr, and there a command can rename the folders above a file. */
static bool is_system_name(const struct call *call, const char *path) {
    return (starts_with(path, "/usr/") || starts_with(path, "/lib/") || starts_with(path, "/lib64/") ||
            starts_with(path, "/etc/")) &&
           !path_below(path, call->plan->places->project);
}

/* Below /usr an open has no effect but to yield the file, so its kind need not be known. */
static long open_in_usr(struct call *call, const char *path, int flags) {
    uint64_t hash = hash_text(0, path);
    if (*slot_for(call, hash) != hash) {
        const struct judge judge = plan_judge(call->plan, call->arena);
        if (!file_is_plain_baseline_read(&judge, path_join(call->arena, "/", path))) {
            return CALL_RETRY;
        }
        *slot_for(call, hash) = hash;
    }
    long fd = open_limited(AT_FDCWD, path, flags | O_NOCTTY, RESOLVE_NO_SYMLINKS);
    return fd >= 0 || fd == -ENOENT ? fd : CALL_RETRY;
}

/* For system files that the name alone does not allow: libraries, which are reached through symlinks, and
 * files in /etc, which are allowed by their mode. One that was allowed before is opened again if it has not
 * changed. */
static long open_learnt(struct call *call, const char *path, int flags) {
    struct statx info;
    if (handle_stat_followed(path, &info) < 0) {
        return CALL_RETRY;
    }
    uint64_t hash = hash_learnt(path, &info);
    return *slot_for(call, hash) == hash ? open_expected(path, flags, RESOLVE_NO_MAGICLINKS, &info)
                                         : CALL_RETRY;
}

void plain_read_learn(struct call *call, int flags, const struct target *file) {
    /* Neither an approval nor the caller's own rules may have had a part in the answer. */
    if (!(flags & ~PLAIN_FLAGS) && call->auth.notice_count == 0 && !call->auth.caller.program_sought &&
        !file->by_descriptor && S_ISREG(file->info.stx_mode) && is_system_name(call, call->args.first.path) &&
        is_system_name(call, file->real)) {
        uint64_t hash = hash_learnt(call->args.first.path, &file->info);
        *slot_for(call, hash) = hash;
    }
}

/* Keeps every slash and dot of the path as it was given, since the kernel's errors depend on them. */
static const char *full_path(struct call *call) {
    const struct operand *operand = &call->args.first;
    if (operand->path[0] == '/') {
        return operand->path;
    }
    const char *folder = process_folder(call->arena, call->request->tid, operand->dirfd);
    if (!folder) {
        return NULL;
    }
    char *path = arena_alloc(call->arena, strlen(folder) + strlen(operand->path) + 2);
    stpcpy(stpcpy(stpcpy(path, folder), "/"), operand->path);
    return path;
}

static long open_if_allowed(struct call *call, const char *path, int flags) {
    struct target file = {.real = path_join(call->arena, "/", path), .exists = true, .fd = -1, .parent = -1};
    if (path_below(file.real, "/proc") || path_below(file.real, "/dev") ||
        handle_stat(AT_FDCWD, path, &file.info) < 0 ||
        !(S_ISREG(file.info.stx_mode) || S_ISDIR(file.info.stx_mode))) {
        return CALL_RETRY;
    }
    const struct verdict verdict = permit_weigh(call, &file, ACCESS_READ);
    bool is_plain = verdict.ruling.deciding.action == ACTION_ALLOW && !verdict.external;
    return is_plain ? open_expected(path, flags, RESOLVE_NO_SYMLINKS, &file.info) : CALL_RETRY;
}

long plain_read_open(struct call *call, int flags) {
    const char *path = call->args.first.path;
    if ((flags & ~PLAIN_FLAGS) || !path[0] || !call->plan->takes_shortcuts) {
        return CALL_RETRY;
    }
    bool climbs = strstr(path, "..");
    if (is_system_name(call, path)) {
        long fd = starts_with(path, "/usr/") && !climbs ? open_in_usr(call, path, flags) : CALL_RETRY;
        return fd == CALL_RETRY ? open_learnt(call, path, flags) : fd;
    }
    path = climbs ? NULL : full_path(call);
    return path ? open_if_allowed(call, path, flags) : CALL_RETRY;
}
