#include "supervisor/journal/undo/actions.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/journal/read/kept.h"
#include "supervisor/journal/store/attributes.h"
#include "supervisor/kernel/handle.h"

/* One action on one name. */
struct action {
    struct actor *actor;
    struct journal_file file;
    struct statx info;
    struct journal_step step;
};

static int checked(long result) {
    return result < 0 ? -errno : 0;
}

static int aim(struct action *action, struct actor *actor, const struct slot *slot, unsigned how) {
    /* Not even --force drops the only copy of somebody's later work. */
    bool may_lose = actor->force && !(slot->current && slot->current->is_disturbed && (how & STEP_CONTENT));
    *action =
        (struct action){.actor = actor,
                        .file = {.real = slot_path(&actor->scratch, slot, MOMENT_NOW),
                                 .folder = history_open_folder(actor->history, slot->folder),
                                 .name = slot->name},
                        .step = {.arena = &actor->scratch, .how = how | (may_lose ? STEP_MAY_LOSE : 0U)}};
    actor->is_unrecorded = false;
    if (action->file.folder < 0 || !slot->current) {
        return action->file.folder < 0 ? action->file.folder : 0;
    }
    action->file.info = &action->info;
    return handle_stat(action->file.folder, slot->name, &action->info);
}

/* Another name of the same file may have been put back by now. */
static int aim_at_unchanged(struct action *action, struct actor *actor, const struct file_node *node,
                            unsigned how) {
    int result = aim(action, actor, node->place, how);
    const struct file_state now = state_of(&action->info);
    bool is_unchanged = S_ISDIR(now.mode) ? node_is_folder(node)
                                          : state_is_same(&now, &node->now->after) ||
                                                (now.id == node->now->after.id && node->now->is_shared);
    return result == 0 && !is_unchanged && !actor->force ? -ESTALE : result;
}

static int recorded(struct action *action, int result) {
    action->actor->is_unrecorded = result < 0;
    action->actor->has_lost |= action->step.loss != 0;
    return result;
}

static int end(struct action *action, int result, int created) {
    journal_end(&action->step, result == 0, created);
    return result;
}

static void place(struct actor *actor, struct file_node *node, struct slot *slot) {
    if (node_is_folder(node)) {
        history_close_folders(actor->history);
    }
    if (node->place) {
        node->place->folder->has_new_entries = true;
    }
    if (slot) {
        slot->folder->has_new_entries = true;
    }
    node_move(node, slot);
}

static const char *path_of_other_name(struct actor *actor, const struct file_node *node) {
    const struct file_node *other = node_other_name(node);
    return other ? slot_path(&actor->scratch, other->place, MOMENT_NOW) : NULL;
}

int action_remove(struct actor *actor, struct file_node *node) {
    struct action action;
    const char *other = path_of_other_name(actor, node);
    int result = aim_at_unchanged(&action, actor, node, STEP_CONTENT);
    if (result < 0 ||
        (result = recorded(&action, journal_remove(actor->journal, &action.step, &action.file, other)))) {
        return result;
    }
    int flags = S_ISDIR(action.info.stx_mode) ? AT_REMOVEDIR : 0;
    if ((result = end(&action, checked(unlinkat(action.file.folder, action.file.name, flags)), -1)) == 0) {
        place(actor, node, NULL);
    }
    return result;
}

static int rename_to_new(const struct journal_file *from, const struct journal_file *to) {
    return file_rename_new(from->folder, from->name, to->folder, to->name);
}

int action_move(struct actor *actor, struct file_node *node, struct slot *to) {
    struct action from;
    struct action action;
    int result = aim_at_unchanged(&from, actor, node, 0);
    result = result < 0 ? result : aim(&action, actor, to, 0);
    if (result < 0 ||
        (result = recorded(&action, journal_move(actor->journal, &action.step, &from.file, &action.file)))) {
        return result;
    }
    if ((result = end(&action, rename_to_new(&from.file, &action.file), -1)) == 0) {
        place(actor, node, to);
    }
    return result;
}

/* By its handle, so that nothing else that takes the name meanwhile is changed. */
static int set_attributes(int handle, const struct file_state *wanted, bool sets_time) {
    struct file_state now;
    int result = state_read(handle, "", &now);
    if (result < 0 || (now.mode & S_IFMT) != (wanted->mode & S_IFMT)) {
        return result < 0 ? result : -ESTALE;
    }
    /* Only root can give a file away, and the usual owner is right for anyone else. */
    bool has_other_owner = now.uid != wanted->uid || now.gid != wanted->gid;
    bool is_owned = !has_other_owner || fchownat(handle, "", wanted->uid, wanted->gid, AT_EMPTY_PATH) == 0;
    mode_t mode = wanted->mode & (is_owned ? ALLPERMS : ACCESSPERMS | S_ISVTX);
    const struct handle_link link = handle_link(handle);
    if (!S_ISLNK(now.mode) && (has_other_owner || now.mode != wanted->mode) &&
        (now.mode & ALLPERMS) != mode) {
        result = checked(chmod(link.path, mode));
    } else if (!S_ISLNK(now.mode) && has_other_owner && (mode & (S_ISUID | S_ISGID))) {
        chmod(link.path, mode); /* chown has cleared those bits */
    }
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {wanted->modified_seconds, wanted->modified_nanoseconds}};
    if (result == 0 && sets_time && !state_has_same_time(&now, wanted) &&
        utimensat(AT_FDCWD, link.path, times, 0) < 0 && errno != EPERM) {
        result = -errno;
    }
    return result;
}

static int set_by_name(const struct journal_file *file, const struct file_state *wanted, bool sets_time) {
    AUTO_FD int handle = handle_open(file->folder, file->name, O_NOFOLLOW, 0);
    return handle < 0 ? handle : set_attributes(handle, wanted, sets_time);
}

int action_set(struct actor *actor, struct file_node *node, const struct file_state *wanted, bool sets_time) {
    struct action action;
    int result = aim(&action, actor, node->place, 0);
    const struct file_state now = state_of(&action.info);
    bool has_access = state_has_same_access(&now, wanted);
    if (result < 0 || (has_access && (!sets_time || state_has_same_time(&now, wanted)))) {
        return result;
    }
    bool is_own_time = sets_time && (!S_ISDIR(now.mode) || node->old->has_new_times);
    action.step.how |= is_own_time ? STEP_TIMES : has_access ? STEP_IN_PASSING : 0U;
    result = recorded(&action, journal_change(actor->journal, &action.step, &action.file));
    return result < 0 ? result : end(&action, set_by_name(&action.file, wanted, sets_time), -1);
}

/* The mode must let its owner write the file meanwhile, and an ACL sets another. */
static int replace_attributes(struct arena *arena, int handle, mode_t mode, const char *wanted) {
    const struct handle_link link = handle_link(handle);
    bool is_closed = geteuid() != 0 && !(mode & S_IWUSR);
    int result = is_closed ? checked(chmod(link.path, (mode & ALLPERMS) | S_IWUSR)) : 0;
    result = result < 0 ? result : attributes_write(arena, handle, wanted);
    chmod(link.path, mode & ALLPERMS);
    return result;
}

int action_restore_attributes(struct actor *actor, struct file_node *node) {
    const struct inode *old = node->old;
    const bool is_made_anew = node->is_created && old->is_known && node->now->after.id == 0;
    const char *wanted = old->attributes ? old->attributes : "";
    if (!(node_has_new_attributes(node) || is_made_anew) ||
        !(S_ISREG(old->before.mode) || S_ISDIR(old->before.mode))) {
        return 0;
    }
    struct action action;
    int result = aim(&action, actor, node->place, STEP_ATTRIBUTES);
    AUTO_FD int handle =
        result < 0 ? result : handle_open(action.file.folder, action.file.name, O_NOFOLLOW, 0);
    struct statx opened;
    if (handle < 0 || handle_stat(handle, "", &opened) < 0 || !same_file(&opened, &action.info) ||
        (opened.stx_mode & S_IFMT) != (old->before.mode & S_IFMT)) {
        return handle < 0 ? handle : -ESTALE;
    }
    if (same_text(attributes_read(&actor->scratch, handle, ""), wanted)) {
        return 0;
    }
    result = recorded(&action, journal_change(actor->journal, &action.step, &action.file));
    return result < 0
               ? result
               : end(&action, replace_attributes(&actor->scratch, handle, opened.stx_mode, wanted), -1);
}

/* `to` is empty. */
static int fill(int to, const char *kept) {
    AUTO_FD int from = kept ? open(kept, O_RDONLY | O_CLOEXEC) : -1;
    if (from < 0) {
        return kept ? -errno : 0;
    }
    return file_duplicate(from, to);
}

int action_rewrite(struct actor *actor, struct file_node *node) {
    struct action action;
    const char *kept = kept_copy(actor->history, &actor->scratch, node);
    int result = aim_at_unchanged(&action, actor, node, STEP_CONTENT | STEP_TIMES);
    if (result < 0 || !S_ISREG(action.info.stx_mode) || (!kept && node->old->before.size > 0)) {
        return result < 0 ? result : -ESTALE;
    }
    AUTO_FD int handle = handle_open(action.file.folder, action.file.name, O_NOFOLLOW, 0);
    struct file_state opened;
    if (handle < 0 || state_read(handle, "", &opened) < 0 || opened.id != node->now->after.id) {
        return -ESTALE;
    }
    /* Its mode may keep its owner from reading or writing it. */
    if (geteuid() != 0 && opened.uid == geteuid() && (~opened.mode & (S_IRUSR | S_IWUSR))) {
        opened.mode |= S_IRUSR | S_IWUSR;
        result = action_set(actor, node, &opened, false);
        result = result < 0 ? result : handle_stat(handle, "", &action.info);
        node->now->after.mode = opened.mode;
    }
    if (result < 0 ||
        (result = recorded(&action, journal_change(actor->journal, &action.step, &action.file)))) {
        return result;
    }
    AUTO_FD int fd = handle_reopen(handle, O_WRONLY | O_TRUNC, 0);
    result = fd < 0 ? fd : fill(fd, kept);
    result = end(&action, result < 0 ? result : set_attributes(handle, &node->old->before, true), -1);
    if (result == 0) {
        node->now->after = node->old->before;
        node->old->was_written = false;
    }
    return result;
}

static int create_copy(struct action *action, const struct file_node *node) {
    const struct journal_file *file = &action->file;
    const char *kept = kept_copy(action->actor->history, &action->actor->scratch, node);
    if (!kept && node->old->before.size > 0) {
        return end(action, -ENOENT, -1);
    }
    AUTO_FD int fd = openat(file->folder, file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int result = fd < 0 ? -errno : fill(fd, kept);
    result = result < 0 ? result : set_attributes(fd, &node->old->before, true);
    if (result < 0 && fd >= 0) {
        unlinkat(file->folder, file->name, 0);
    }
    return end(action, result, fd);
}

static int create_other(struct action *action, const struct file_node *node) {
    const struct journal_file *file = &action->file;
    const struct file_state *old = &node->old->before;
    int result = checked(
        S_ISDIR(old->mode) ? mkdirat(file->folder, file->name, node->old->is_known ? S_IRWXU : ACCESSPERMS)
        : S_ISLNK(old->mode)
            ? symlinkat(node->old->link_text, file->folder, file->name)
            : mknodat(file->folder, file->name, old->mode, S_ISFIFO(old->mode) ? 0 : old->size));
    end(action, result, -1);
    return result < 0 || S_ISDIR(old->mode) ? result : set_by_name(file, old, true);
}

/* The very file that a node was, if it still exists: under another name, or in the store. */
struct original {
    struct journal_file file; /* without `real` in the store, and without `info` if it is nowhere */
    struct statx info;
};

static void find_original(struct actor *actor, const struct file_node *node, struct original *ret_original) {
    const struct file_node *other = node_other_name(node);
    struct journal_file *file = &ret_original->file;
    struct file_state state;
    *file = (struct journal_file){.real = path_of_other_name(actor, node)};
    file->folder = other ? history_open_folder(actor->history, other->place->folder) : AT_FDCWD;
    file->name = other ? other->place->name : kept_link(actor->history, &actor->scratch, node, &state);
    if (file->name && handle_stat(file->folder, file->name, &ret_original->info) == 0 &&
        (!other || state_of(&ret_original->info).id == node->old->before.id)) {
        file->info = &ret_original->info;
    }
}

/* The original comes back if it has the old content or other names, and otherwise a copy. */
int action_create(struct actor *actor, struct file_node *node, struct slot *slot) {
    struct inode *old = node->old;
    struct original original;
    find_original(actor, node, &original);
    const struct journal_file *source = &original.file;
    struct file_state state = source->info ? state_of(source->info) : old->before;
    old->was_written |=
        !state_has_same_content(&state, &old->before) && kept_copy(actor->history, &actor->scratch, node);
    /* With several names, the store's link may be needed again. */
    bool links = source->info && old->is_shared;
    struct action action;
    int result = aim(&action, actor, slot, 0);
    if (result < 0 || (result = recorded(&action, journal_add(actor->journal, &action.step, &action.file,
                                                              links ? source : NULL)))) {
        return result;
    }
    if (links) {
        result =
            end(&action,
                checked(linkat(source->folder, source->name, action.file.folder, action.file.name, 0)), -1);
    } else if (source->info && !old->was_written) {
        result = end(&action, rename_to_new(source, &action.file), -1);
    } else {
        result = S_ISREG(old->before.mode) ? create_copy(&action, node) : create_other(&action, node);
        state = old->before;
        state.id = 0;
    }
    if (result == 0) {
        node->now = old;
        old->after = state;
        old->has_foreign_time = node->is_disturbed = false;
        node->has_new_entries = node->is_created = true;
        place(actor, node, slot);
    }
    return result;
}
