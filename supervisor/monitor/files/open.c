/* open, creat, openat and openat2. */
#include <fcntl.h>
#include <linux/major.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/process.h"
#include "supervisor/monitor/files/agent_settings.h"
#include "supervisor/monitor/files/blocking_open.h"
#include "supervisor/monitor/files/drafts.h"
#include "supervisor/monitor/files/git_changes.h"
#include "supervisor/monitor/files/handlers.h"
#include "supervisor/monitor/files/linked_packages.h"
#include "supervisor/monitor/files/plain_read.h"
#include "supervisor/monitor/files/settings_copy.h"
#include "supervisor/monitor/files/trust_store.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/paths/terminals.h"
#include "supervisor/monitor/recording/recording.h"

enum { MAX_HOW_SIZE = 4096, UNNAMED = O_TMPFILE & ~O_DIRECTORY };

struct opening {
    struct call *call;
    int flags;
    mode_t mode;
    uint64_t limits;
    struct target target;
};

static unsigned access_of(int flags) {
    unsigned access = (flags & O_ACCMODE) == O_WRONLY ? 0 : ACCESS_READ;
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) ? access | ACCESS_WRITE : access;
}

static long hand_over(const struct opening *opening, long fd) {
    if (fd < 0) {
        return fd;
    }
    opening->call->outcome.fd = (int)fd;
    opening->call->outcome.close_on_exec = opening->flags & O_CLOEXEC;
    opening->call->outcome.changed = opening->flags & (O_CREAT | O_TRUNC);
    mode_t mode = opening->target.info.stx_mode;
    opening->call->outcome.close_first = opening->target.exists && !S_ISREG(mode) && !S_ISDIR(mode);
    return 0;
}

/* The kernel fails with EMFILE before it makes or empties a file, so the monitor must not do either for a
 * caller that has no descriptor left. */
static bool lacks_descriptor(const struct opening *opening) {
    const struct creator *creator = call_creator(opening->call);
    return creator && !process_has_free_descriptor(creator);
}

static int flags_to_reopen(const struct opening *opening) {
    return opening->flags & O_CREAT ? opening->flags & ~(O_CREAT | O_EXCL) : opening->flags;
}

static int wrong_kind(const struct opening *opening) {
    mode_t mode = opening->target.info.stx_mode;
    if (S_ISDIR(mode)) {
        return (opening->flags & O_CREAT) || (access_of(opening->flags) & ACCESS_WRITE) ? -EISDIR : 0;
    }
    if (opening->flags & O_DIRECTORY) {
        return -ENOTDIR;
    }
    return S_ISLNK(mode) ? -ELOOP : S_ISSOCK(mode) ? -ENXIO : 0;
}

static long open_existing(struct opening *opening) {
    struct call *call = opening->call;
    const struct statx *info = &opening->target.info;
    int result = wrong_kind(opening);
    if (result == 0 && S_ISBLK(info->stx_mode)) {
        call_refuse(call, arena_printf(call->arena, "the disk %s", opening->target.real),
                    "it gives access to every file on it", false);
        return -EACCES;
    }
    int draft = result == 0 ? git_open_existing(call, &opening->target, opening->flags) : -ENOENT;
    if (draft != -ENOENT) {
        return hand_over(opening, draft);
    }
    draft = result == 0 ? draft_open(call, &opening->target, opening->flags) : -1;
    if (draft >= 0) {
        return hand_over(opening, draft);
    }
    long copy = result == 0 && access_of(opening->flags) == ACCESS_READ
                    ? settings_copy_open(call, &opening->target)
                    : CALL_RETRY;
    if (copy != CALL_RETRY) {
        return hand_over(opening, copy);
    }
    if (result == 0) {
        result = permit(call, &opening->target, access_of(opening->flags));
    }
    if (result == 0 && (access_of(opening->flags) & ACCESS_WRITE)) {
        result = linked_package_detach(call, &opening->target);
    }
    if (result == 0 && (opening->flags & O_TRUNC) && S_ISREG(info->stx_mode) && lacks_descriptor(opening)) {
        return -EMFILE;
    }
    struct journal_step step = {0};
    if (result == 0 && (access_of(opening->flags) & ACCESS_WRITE)) {
        result = record_change(call, &step, &opening->target,
                               STEP_CONTENT | (opening->flags & O_TRUNC ? RECORDING_TRUNCATES : 0U));
    }
    if (result < 0) {
        return result;
    }
    copy = access_of(opening->flags) == ACCESS_READ ? trust_store_open(call, &opening->target, opening->flags)
                                                    : CALL_RETRY;
    if (copy == CALL_RETRY && access_of(opening->flags) == ACCESS_READ) {
        copy = agent_settings_open_hooked(call, &opening->target);
    }
    if (copy != CALL_RETRY) {
        return hand_over(opening, copy);
    }
    call_release_names(call);
    if (S_ISCHR(info->stx_mode) && info->stx_rdev_major == TTYAUX_MAJOR && info->stx_rdev_minor == 0) {
        return hand_over(opening, terminal_open_controlling(call, opening->flags));
    }
    return hand_over(opening,
                     record_end(&step, blocking_open(call, &opening->target, flags_to_reopen(opening))));
}

/* O_EXCL even if the caller did not ask: what was judged is a new file, not one that has just appeared. */
static long create(struct opening *opening, const char *name, int more_flags) {
    struct call *call = opening->call;
    if (lacks_descriptor(opening)) {
        return -EMFILE;
    }
    struct git_change git;
    int result = git_change_begin(call, &opening->target, &git);
    if (result < 0) {
        return result;
    }
    int draft = (opening->flags & UNNAMED) || git.needs_draft
                    ? -1
                    : draft_create(call, &opening->target, opening->flags, opening->mode);
    if (draft >= 0) {
        return hand_over(opening, draft);
    }
    result = permit(call, &opening->target, ACCESS_WRITE | access_of(opening->flags));
    result = result < 0 ? result : git_change_permit_new(&git, S_IFREG, NULL);
    struct journal_step step = {0};
    if (result == 0 && !(opening->flags & UNNAMED)) {
        result = record_addition(call, &step, &opening->target, NULL);
    }
    int old_umask = result < 0 ? result : call_enter_umask(call);
    if (old_umask < 0) {
        return record_end(&step, old_umask);
    }
    long fd = or_errno(
        openat(opening->target.parent, name, opening->flags | more_flags | O_CLOEXEC, opening->mode));
    call_leave_umask(call, old_umask);
    journal_end(&step, fd >= 0, (int)fd);
    if (fd >= 0) {
        made_note(call, (int)fd, "", opening->target.real);
        fd = git_open_created(&git, (int)fd, opening->flags);
    }
    return fd == -EEXIST && !(opening->flags & O_EXCL) ? CALL_RETRY : hand_over(opening, fd);
}

static long create_unnamed(struct opening *opening) {
    const struct target folder = opening->target;
    if (!S_ISDIR(folder.info.stx_mode)) {
        return -ENOTDIR;
    }
    opening->target = (struct target){
        .real = path_join(opening->call->arena, folder.real, "#unnamed"), .fd = -1, .parent = folder.fd};
    return create(opening, ".", 0);
}

static long open_or_create(struct opening *opening) {
    struct call *call = opening->call;
    struct target *target = &opening->target;
    const char *path = call->args.first.path;
    bool wants_folder = path[0] && path[strlen(path) - 1] == '/';
    unsigned how = RESOLVE_CREATING | (opening->flags & O_NOFOLLOW ? 0U : RESOLVE_FOLLOW);
    int result = (opening->flags & O_EXCL) || wants_folder
                     ? resolve_entry(call, &call->args.first, opening->limits, target)
                     : resolve_file(call, &call->args.first, how, opening->limits, target);
    if (result < 0) {
        return result;
    }
    if (target->fd >= 0) {
        return open_existing(opening);
    }
    if (!target->real) {
        return opening->flags & O_EXCL ? -EEXIST : -EISDIR;
    }
    if (strchr(target->name, '/')) {
        return -EISDIR;
    }
    if (target->exists) {
        return opening->flags & O_EXCL ? -EEXIST : CALL_RETRY;
    }
    return create(opening, target->name, O_EXCL);
}

static long open_file(struct opening *opening) {
    if (opening->flags & O_CREAT) {
        return settings_copy_is_rewritten(opening->call) ? hand_over(opening, file_in_memory(NULL, 0))
                                                         : open_or_create(opening);
    }
    struct call *call = opening->call;
    long plain = opening->limits || call->shared->git_drafts->count > 0 || trust_store_may_be(call) ||
                         agent_settings_may_be_hooked(call)
                     ? CALL_RETRY
                     : plain_read_open(call, opening->flags);
    if (plain != CALL_RETRY) {
        return hand_over(opening, plain);
    }
    int result = resolve_file(call, &call->args.first, opening->flags & O_NOFOLLOW ? 0 : RESOLVE_FOLLOW,
                              opening->limits, &opening->target);
    if (result < 0) {
        return result;
    }
    if (opening->flags & UNNAMED) {
        return create_unnamed(opening);
    }
    long opened = open_existing(opening);
    if (opened == 0 && !opening->limits) {
        plain_read_learn(call, opening->flags, &opening->target);
    }
    return opened;
}

long handle_open_call(struct call *call) {
    struct opening opening = {
        .call = call, .flags = (int)call->args.flags, .mode = (mode_t)call->args.values[0]};
    /* The kernel checks flags before it looks at a path, so an empty one shows whether it takes them. */
    bool unusual = (opening.flags & UNNAMED) || ((opening.flags & O_CREAT) && (opening.flags & O_DIRECTORY));
    if (unusual && syscall(SYS_openat, -1, "", opening.flags, opening.mode) < 0 && errno == EINVAL) {
        return -EINVAL;
    }
    return open_file(&opening);
}

/* The kernel cannot give a caller an O_PATH handle of ours. A descriptor that is open for reading serves as
 * one. Where that is not allowed, answer ENOSYS as a kernel without openat2 would, and the caller falls back
 * to openat. */
static long open_handle(struct opening *opening) {
    struct call *call = opening->call;
    int result = resolve_file(call, &call->args.first, opening->flags & O_NOFOLLOW ? 0 : RESOLVE_FOLLOW,
                              opening->limits, &opening->target);
    if (result < 0) {
        return result;
    }
    mode_t mode = opening->target.info.stx_mode;
    if ((opening->flags & O_DIRECTORY) && !S_ISDIR(mode)) {
        return -ENOTDIR;
    }
    if ((!S_ISDIR(mode) && !S_ISREG(mode)) ||
        permit_weigh(call, &opening->target, ACCESS_READ).ruling.deciding.action != ACTION_ALLOW) {
        return -ENOSYS;
    }
    opening->flags &= ~O_PATH;
    long opened = open_existing(opening);
    return opened == -EACCES ? -ENOSYS : opened;
}

long handle_openat2(struct call *call) {
    size_t size = call->args.values[1];
    if (size < sizeof(struct open_how) || size > MAX_HOW_SIZE) {
        return size > MAX_HOW_SIZE ? -E2BIG : -EINVAL;
    }
    struct open_how *how = arena_alloc(call->arena, size);
    int result = call_read(call, call->args.values[0], how, size);
    if (result < 0) {
        return result;
    }
    if (syscall(SYS_openat2, -1, "", how, size) < 0 && errno != ENOENT) {
        return -errno;
    }
    /* Flags of a later kernel could mean anything. */
    const uint64_t known = RESOLVE_NO_XDEV | RESOLVE_NO_MAGICLINKS | RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH |
                           RESOLVE_IN_ROOT | RESOLVE_CACHED;
    if ((how->resolve & ~known) || how->flags > INT32_MAX) {
        return -EINVAL;
    }
    struct opening opening = {.call = call,
                              .flags = (int)how->flags,
                              .mode = (mode_t)how->mode,
                              .limits = how->resolve & ~(uint64_t)RESOLVE_CACHED};
    return opening.flags & O_PATH ? open_handle(&opening) : open_file(&opening);
}
