#include "supervisor/calls/plain_read.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/broker/permit.h"
#include "supervisor/calls/handlers.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/process.h"

/* musl passes this one, which glibc defines as 0. */
#if defined(__aarch64__)
enum { KERNEL_O_LARGEFILE = 0400000 };
#else
enum { KERNEL_O_LARGEFILE = 0100000 };
#endif
enum { PLAIN_FLAGS = O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW | O_DIRECTORY | KERNEL_O_LARGEFILE };

static long open_without_links(const char *path, int flags) {
    const struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC | O_NOCTTY,
                                 .resolve = RESOLVE_NO_SYMLINKS};
    return or_errno(syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how));
}

/* Compilers and loaders ask for the same few names over and over, and the rules cannot change. */
static bool is_plain_system_name(struct call *call, const char *path) {
    struct broker *broker = call->broker;
    uint64_t mark = mark_of_text(0, path);
    _Atomic uint64_t *slot = &broker->system_names[mark % COUNT(broker->system_names)];
    if (*slot != mark && permit_is_plain_system_read(call, path_join(call->arena, "/", path))) {
        *slot = mark;
    }
    return *slot == mark;
}

/* Keeps every slash and dot of the path as it was given, since the kernel's errors depend on them. */
static const char *full_path(struct call *call) {
    const struct operand *operand = &call->first;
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
    if (verdict.ruling.deciding.action != ACTION_ALLOW) {
        return CALL_RETRY;
    }
    /* A FIFO could have taken the name meanwhile. */
    AUTO_FD int fd = (int)open_without_links(path, flags | O_NONBLOCK);
    struct statx opened;
    if (fd < 0 || handle_stat(fd, "", &opened) < 0 ||
        mark_of_file(0, &opened) != mark_of_file(0, &file.info) ||
        handle_filesystem(fd, &opened) != FILESYSTEM_PLAIN ||
        (!(flags & O_NONBLOCK) && fcntl(fd, F_SETFL, 0) < 0)) {
        return CALL_RETRY;
    }
    permit_verdict(call, &verdict);
    return take_fd(&fd);
}

long plain_read_open(struct call *call, int flags) {
    const char *path = call->first.path;
    if ((flags & ~PLAIN_FLAGS) || !path[0] || strstr(path, "..")) {
        return CALL_RETRY;
    }
    /* There an open has no effect but to yield the file, so its kind need not be known. */
    if (starts_with(path, "/usr/") && is_plain_system_name(call, path)) {
        long fd = open_without_links(path, flags);
        return fd >= 0 || fd == -ENOENT ? fd : CALL_RETRY;
    }
    /* On most systems this is a symlink. */
    if (starts_with(path, "/lib")) {
        return CALL_RETRY;
    }
    path = full_path(call);
    return path ? open_if_allowed(call, path, flags) : CALL_RETRY;
}
