#include "supervisor/monitor/paths/terminals.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/process.h"

enum { MAX_ANCESTORS = 64, MAX_FDINFO = 1 << 20, PTMX_MINOR = 2 };

static bool holds_master(struct arena *arena, pid_t pid, unsigned index) {
    DIR *folder = opendir(arena_printf(arena, "/proc/%d/fd", pid));
    if (!folder) {
        return false;
    }
    const char *wanted = arena_printf(arena, "\ntty-index:\t%u\n", index);
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        struct stat info;
        char *text = NULL;
        found = fstatat(dirfd(folder), entry->d_name, &info, 0) == 0 && S_ISCHR(info.st_mode) &&
                info.st_rdev == makedev(TTYAUX_MAJOR, PTMX_MINOR) &&
                file_read(arena, arena_printf(arena, "/proc/%d/fdinfo/%s", pid, entry->d_name), MAX_FDINFO,
                          &text, NULL) == 0 &&
                strstr(text, wanted);
    }
    closedir(folder);
    return found;
}

/* Numbers are used again, so the proof of ownership is to hold the master now. */
bool terminal_is_own(struct call *call, const struct statx *info) {
    if (!S_ISCHR(info->stx_mode) || info->stx_rdev_major != UNIX98_PTY_SLAVE_MAJOR) {
        return false;
    }
    if (inherited_has(&call->plan->inherited, info, 0)) {
        return true;
    }
    pid_t pid = call_pid(call);
    struct process_stat process;
    for (int i = 0; i < MAX_ANCESTORS && pid > 1 && pid != getpid() && process_stat(pid, &process) == 0;
         i++) {
        if (process.terminal == makedev(info->stx_rdev_major, info->stx_rdev_minor) ||
            holds_master(call->arena, pid, info->stx_rdev_minor)) {
            return true;
        }
        pid = process.parent;
    }
    return false;
}

int terminal_open_controlling(struct call *call, int flags) {
    struct process_stat caller;
    struct process_stat own;
    if (process_stat(call->request->tid, &caller) < 0 || !caller.terminal ||
        process_stat(getpid(), &own) < 0) {
        return -ENXIO;
    }
    if (caller.terminal != own.terminal && major(caller.terminal) != UNIX98_PTY_SLAVE_MAJOR) {
        return -ENXIO;
    }
    const char *path = caller.terminal == own.terminal
                           ? "/dev/tty"
                           : arena_printf(call->arena, "/dev/pts/%u", minor(caller.terminal));
    int fd = open(path, (flags & ~O_CREAT) | O_NOCTTY | O_CLOEXEC, 0);
    return fd < 0 ? -errno : fd;
}
