#include "supervisor/monitor/paths/resolve.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/process.h"
#include "supervisor/kernel/real_name.h"
#include "supervisor/monitor/paths/walk.h"

/* One path to look up. */
struct lookup {
    struct call *call;
    int base;
    const char *path;
    unsigned how;
    uint64_t limits;
};

unsigned resolve_how(unsigned at_flags) {
    return (at_flags & AT_SYMLINK_NOFOLLOW ? 0U : RESOLVE_FOLLOW) |
           (at_flags & AT_EMPTY_PATH ? RESOLVE_EMPTY : 0U);
}

static int name_of(struct call *call, int handle, const char **ret_name) {
    struct statx info;
    int result = handle_stat(handle, "", &info);
    return result < 0 ? result : real_name(handle, &info, call->arena, ret_name);
}

/* Fills in what a handle tells. `real` is its name if that is already known. */
static int describe(struct call *call, int handle, const char *real, struct target *target) {
    target->fd = handle;
    target->exists = true;
    target->real = real;
    int result = handle_stat(handle, "", &target->info);
    if (result == 0 && !real) {
        result = real_name(handle, &target->info, call->arena, &target->real);
    }
    if (result == -E2BIG) {
        call_refuse(call, "a file call in a very deep folder",
                    arena_printf(call->arena, "its path is longer than %d KiB", LONGEST_REAL_NAME >> 10),
                    false);
        return -EACCES;
    }
    if (result < 0) {
        return result;
    }
    target->removed = result > 0;
    enum filesystem filesystem = handle_filesystem(handle, &target->info);
    target->may_ignore_case = filesystem == FILESYSTEM_MAY_IGNORE_CASE;
    /* A second mount of procfs would show processes under names that no guard knows. */
    return filesystem == FILESYSTEM_PROC && !path_below(target->real, "/proc") ? -EACCES : 0;
}

static int ask_kernel(const struct lookup *lookup, uint64_t more_limits) {
    int flags = lookup->how & RESOLVE_FOLLOW ? 0 : O_NOFOLLOW;
    return call_own(lookup->call,
                    handle_open(lookup->base, lookup->path, flags, lookup->limits | more_limits));
}

/* With no symlink and no "..", an absolute path is its own real name, which saves asking the kernel. In the
 * project the kernel is asked all the same, since other runs rename things there. */
static const char *evident_name(const struct lookup *lookup) {
    if (lookup->path[0] != '/' || lookup->limits || strstr(lookup->path, "..")) {
        return NULL;
    }
    const char *name = path_join(lookup->call->arena, "/", lookup->path);
    return path_below(name, lookup->call->plan->places->project) ? NULL : name;
}

static const char *called_name(const struct lookup *lookup) {
    const char *base = "/";
    if (lookup->base != AT_FDCWD && name_of(lookup->call, lookup->base, &base) < 0) {
        return NULL;
    }
    const char *called = path_join(lookup->call->arena, base, lookup->path);
    /* These name a descriptor or a process, and say nothing about the file. */
    return path_below(called, "/proc") || path_below(called, "/dev") ? NULL : called;
}

/* Turns a target that describes `parent` into one for `name` in it. */
static int describe_entry(struct call *call, struct target *target) {
    const char *bare = arena_strndup(call->arena, target->name, strcspn(target->name, "/"));
    target->fd = -1;
    if (!bare[0] || word_in(bare, ". ..")) {
        target->real = NULL;
        target->exists = true;
        return handle_stat(target->parent, bare[0] ? "." : "", &target->info); /* the folder may be closed */
    }
    int result = handle_stat(target->parent, bare, &target->info);
    target->exists = result == 0;
    target->real = path_join(call->arena, target->real, bare);
    return result == -ENOENT ? 0 : result;
}

static int look_up_through_links(const struct lookup *lookup, struct target *target) {
    struct call *call = lookup->call;
    target->called = called_name(lookup);
    target->through_links = true;
    /* Let the kernel follow the links first. Its answer is wrong only by way of /proc, where "self" would be
     * the supervisor and not the caller. */
    int fd = ask_kernel(lookup, RESOLVE_NO_MAGICLINKS);
    if (fd >= 0 && describe(call, fd, NULL, target) == 0 && !path_below(target->real, "/proc")) {
        return 0;
    }
    target->fd = -1;
    int result = walk(call, lookup->base, lookup->path, lookup->how, lookup->limits, target);
    if (result < 0 || target->fd >= 0) {
        return result < 0 ? result : describe(call, target->fd, NULL, target);
    }
    result = describe(call, target->parent, NULL, target);
    return result < 0 ? result : describe_entry(call, target);
}

static int look_up(const struct lookup *lookup, struct target *target) {
    *target = (struct target){.fd = -1, .parent = -1};
    int fd = ask_kernel(lookup, RESOLVE_NO_SYMLINKS);
    if (fd == -ELOOP && !(lookup->limits & RESOLVE_NO_SYMLINKS)) {
        return look_up_through_links(lookup, target);
    }
    int result = fd < 0 ? fd : describe(lookup->call, fd, evident_name(lookup), target);
    /* The kernel cannot name a file that lies deeper than PATH_MAX, but its folder can be named. */
    const char *deep =
        fd >= 0 && result == -ENAMETOOLONG && !strstr(lookup->path, "..") ? called_name(lookup) : NULL;
    return deep ? describe(lookup->call, fd, deep, target) : result;
}

/* For a name without a slash, the handle on the caller's directory is one on its folder. */
static int describe_base(const struct lookup *lookup, struct target *target) {
    *target = (struct target){.fd = -1, .parent = -1};
    int result = describe(lookup->call, lookup->base, NULL, target);
    return result == 0 && S_ISDIR(target->info.stx_mode) ? 0 : look_up(lookup, target);
}

static int prepare(struct call *call, struct operand *operand, uint64_t limits, struct lookup *ret_lookup) {
    bool from_root = operand->path && operand->path[0] == '/' && !(limits & RESOLVE_IN_ROOT);
    int base = from_root ? AT_FDCWD : call_base(call, operand);
    *ret_lookup = (struct lookup){.call = call, .base = base, .path = operand->path, .limits = limits};
    return base < 0 && !from_root ? base : 0;
}

int resolve_entry(struct call *call, struct operand *operand, uint64_t limits, struct target *ret_target) {
    const char *path = operand->path;
    struct lookup lookup;
    int result = path[0] ? prepare(call, operand, limits, &lookup) : -ENOENT;
    if (result < 0) {
        return result;
    }
    size_t split = strlen(path);
    while (split > 0 && path[split - 1] == '/') {
        split--;
    }
    const char *slash = memrchr(path, '/', split);
    const char *name = slash ? slash + 1 : path;
    lookup.how = RESOLVE_FOLLOW;
    lookup.path = split == 0 ? "/" : slash ? arena_strndup(call->arena, path, (size_t)(name - path)) : ".";
    result = split == 0 || slash ? look_up(&lookup, ret_target) : describe_base(&lookup, ret_target);
    if (result < 0) {
        return result;
    }
    ret_target->parent = ret_target->fd;
    ret_target->name = name;
    ret_target->by_descriptor = false;
    ret_target->called = ret_target->called ? path_join(call->arena, ret_target->called, name) : NULL;
    return describe_entry(call, ret_target);
}

/* The kernel names nothing longer than PATH_MAX, so such a file takes its name from its folder. */
static int name_deep_file(struct call *call, struct operand *operand, uint64_t limits, struct target *file) {
    struct target entry;
    if (resolve_entry(call, operand, limits, &entry) < 0 || !entry.real || !entry.exists ||
        !same_file(&entry.info, &file->info)) {
        return -ENAMETOOLONG;
    }
    int handle = call_own(call, handle_open(entry.parent, entry.name, O_NOFOLLOW, 0));
    return handle < 0 ? handle : describe(call, handle, entry.real, file);
}

int resolve_file(struct call *call, struct operand *operand, unsigned how, uint64_t limits,
                 struct target *ret_target) {
    bool is_descriptor = !operand->path || !operand->path[0];
    if (is_descriptor && operand->path && !(how & RESOLVE_EMPTY)) {
        return -ENOENT;
    }
    struct lookup lookup;
    int result = prepare(call, operand, limits, &lookup);
    if (result < 0) {
        return result;
    }
    if (is_descriptor) {
        *ret_target = (struct target){.parent = -1, .by_descriptor = true};
        result = describe(call, lookup.base, NULL, ret_target);
        ret_target->held_readable =
            ret_target->removed && (process_descriptor_mode(call->request->tid, operand->dirfd) & S_IRUSR);
        return result;
    }
    lookup.how = how;
    result = look_up(&lookup, ret_target);
    if (result == -ENOENT && (how & RESOLVE_CREATING) && !ret_target->through_links) {
        return resolve_entry(call, operand, limits, ret_target);
    }
    return result == -ENAMETOOLONG && ret_target->exists ? name_deep_file(call, operand, limits, ret_target)
                                                         : result;
}
