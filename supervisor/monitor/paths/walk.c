#include "supervisor/monitor/paths/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/process.h"
#include "supervisor/kernel/real_name.h"

enum { MAX_LINKS = 40, SCOPED = RESOLVE_BENEATH | RESOLVE_IN_ROOT };

struct walker {
    struct call *call;
    int base;
    uint64_t limits;
    int here;
    const char *rest;
    int depth; /* below the base, for scoped walks */
    int links;
    bool by_descriptor;
    bool held_readable;
};

static int move_to(struct walker *walker, int fd) {
    if (fd < 0) {
        return fd;
    }
    close_fd(&walker->here);
    walker->here = fd;
    return 0;
}

static int copy_of(int fd) {
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? -errno : copy;
}

static int start_at_root(struct walker *walker) {
    walker->depth = 0;
    if (walker->limits & RESOLVE_BENEATH) {
        return -EXDEV;
    }
    return move_to(walker, walker->limits & RESOLVE_IN_ROOT ? copy_of(walker->base)
                                                            : handle_open(AT_FDCWD, "/", 0, 0));
}

static int continue_with(struct walker *walker, const char *text) {
    walker->rest = arena_printf(walker->call->arena, "%s%s", text, walker->rest);
    return text[0] == '/' ? start_at_root(walker) : 0;
}

static int follow_text(struct walker *walker, int link) {
    char text[PATH_MAX];
    ssize_t length = readlinkat(link, "", text, sizeof text - 1);
    if (length <= 0) {
        return length < 0 ? -errno : -ENOENT;
    }
    text[length] = '\0';
    return continue_with(walker, text);
}

/* A link such as /proc/PID/fd/3 leads to the file itself, not to a name. */
static int follow_magic(struct walker *walker, const char *name, const char *real) {
    if (walker->limits & (RESOLVE_NO_MAGICLINKS | RESOLVE_NO_XDEV | SCOPED)) {
        return walker->limits & RESOLVE_NO_MAGICLINKS ? -ELOOP : -EXDEV;
    }
    pid_t pid = path_proc_pid(real);
    if (pid != call_pid(walker->call) && !process_in_run(pid)) {
        call_refuse(walker->call, real, "it belongs to a process outside this run", false);
        return -EACCES;
    }
    walker->by_descriptor = true;
    return move_to(walker, handle_open(walker->here, name, 0, 0));
}

static int follow_in_proc(struct walker *walker, int link, const struct statx *info, const char *name) {
    struct call *call = walker->call;
    const char *real = NULL;
    if (real_name(link, info, call->arena, &real) < 0 || !path_below(real, "/proc")) {
        return -EACCES;
    }
    if (strcmp(real, "/proc/self") == 0) {
        return continue_with(walker, arena_printf(call->arena, "%d", call_pid(call)));
    }
    if (strcmp(real, "/proc/thread-self") == 0) {
        return continue_with(walker,
                             arena_printf(call->arena, "%d/task/%d", call_pid(call), call->request->tid));
    }
    walker->held_readable = info->stx_mode & S_IRUSR;
    return path_proc_pid(real) ? follow_magic(walker, name, real) : follow_text(walker, link);
}

/* fs.protected_symlinks: in a folder like /tmp, another user's link is not followed. */
static bool is_planted(const struct walker *walker, const struct statx *link) {
    struct statx folder;
    return link->stx_uid != (uid_t)setfsuid((uid_t)-1) && handle_stat(walker->here, "", &folder) == 0 &&
           (folder.stx_mode & S_ISVTX) && (folder.stx_mode & S_IWOTH) && folder.stx_uid != link->stx_uid;
}

static int follow(struct walker *walker, int link, const struct statx *info, const char *name) {
    if ((walker->limits & RESOLVE_NO_SYMLINKS) || ++walker->links > MAX_LINKS) {
        return -ELOOP;
    }
    if (is_planted(walker, info)) {
        return -EACCES;
    }
    return handle_filesystem(link, info) == FILESYSTEM_PROC ? follow_in_proc(walker, link, info, name)
                                                            : follow_text(walker, link);
}

static int step(struct walker *walker, const char *name, bool follows) {
    int change = strcmp(name, "..") == 0 ? -1 : strcmp(name, ".") != 0;
    if (walker->depth + change < 0 && (walker->limits & SCOPED)) {
        return walker->limits & RESOLVE_BENEATH ? -EXDEV : 0;
    }
    AUTO_FD int next = handle_open(walker->here, name, O_NOFOLLOW, walker->limits & RESOLVE_NO_XDEV);
    struct statx info;
    int result = next < 0 ? next : handle_stat(next, "", &info);
    if (result < 0) {
        return result;
    }
    walker->by_descriptor = false;
    if (S_ISLNK(info.stx_mode) && follows) {
        return follow(walker, next, &info, name);
    }
    walker->depth += change;
    return move_to(walker, take_fd(&next));
}

static int take_steps(struct walker *walker, unsigned how, struct target *target) {
    bool needs_folder = false;
    while (*(walker->rest += strspn(walker->rest, "/"))) {
        const char *start = walker->rest;
        walker->rest = strchrnul(start, '/');
        bool last = !walker->rest[strspn(walker->rest, "/")];
        needs_folder = *walker->rest == '/';
        if (last && needs_folder && (how & RESOLVE_CREATING)) {
            int entered = step(walker, ".", false);
            return entered < 0 ? entered : -EISDIR;
        }
        const char *name = arena_strndup(walker->call->arena, start, (size_t)(walker->rest - start));
        int result = step(walker, name, needs_folder || (how & RESOLVE_FOLLOW));
        if (result == -ENOENT && last && (how & RESOLVE_CREATING)) {
            target->name = start;
            target->parent = call_own(walker->call, take_fd(&walker->here));
            return 0;
        }
        if (result < 0) {
            return result;
        }
    }
    struct statx info;
    if (needs_folder && handle_stat(walker->here, "", &info) == 0 && !S_ISDIR(info.stx_mode)) {
        return -ENOTDIR;
    }
    target->by_descriptor = walker->by_descriptor;
    target->held_readable = walker->held_readable;
    target->fd = call_own(walker->call, take_fd(&walker->here));
    return 0;
}

int walk(struct call *call, int base, const char *path, unsigned how, uint64_t limits,
         struct target *target) {
    struct walker walker = {.call = call, .base = base, .limits = limits, .here = -1, .rest = path};
    int result = path[0] == '/' ? start_at_root(&walker) : move_to(&walker, copy_of(base));
    if (result == 0) {
        result = take_steps(&walker, how, target);
    }
    close_fd(&walker.here);
    return result;
}
