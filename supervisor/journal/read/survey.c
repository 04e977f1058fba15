#include "supervisor/journal/read/survey.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/journal/read/kept.h"
#include "supervisor/journal/store/attributes.h"
#include "supervisor/journal/store/digest.h"

/* A program can write a file and set its time back, but not the time of its inode. */
static bool was_written_unseen(struct history *history, const struct file_node *node,
                               const struct file_state *now) {
    if (!node->now->has_result || !node->now->digest || now->changed == node->now->after.changed) {
        return false;
    }
    AUTO_FD int fd = openat(history_open_folder(history, node->place->folder), node->place->name,
                            O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && digest_read(fd, node->place->name, now->size) != node->now->digest;
}

static void add_stranger(struct history *history, struct slot *slot, const struct file_state *state) {
    struct file_node *node = history_new_node(history, slot);
    node->old->before = node->now->after = *state;
    node->now->is_known = node->now->is_new = node->now->has_result = node->now->has_foreign_time = true;
    node->is_disturbed = true;
}

static void take_state(struct history *history, struct file_node *node, struct file_state now) {
    struct inode *inode = node->now;
    if (node->is_opened_up) {
        now.mode = inode->after.mode;
    }
    now.digest = digest_of_index(history_open_folder(history, node->place->folder), node->place->name, &now);
    bool is_in_use = !inode->has_result && inode->deadline == INT64_MAX && !S_ISDIR(now.mode);
    if (!inode->is_known) {
        inode->before = now;
    } else if (is_in_use || !inode_is_as_left(inode, &now) || was_written_unseen(history, node, &now)) {
        inode_take_foreign_change(inode, &now);
    }
    inode->has_foreign_time |=
        inode->has_result ? !state_has_same_time(&inode->after, &now) : state_is_newer(&now, inode->deadline);
    inode->after = now;
    inode->has_result = !is_in_use;
}

static void compare(struct history *history, struct slot *slot, enum survey_depth depth) {
    struct file_node *node = slot->current;
    struct file_state now = {0};
    int folder = history_open_folder(history, slot->folder);
    int result = folder < 0 ? folder : state_read(folder, slot->name, &now);
    if (result == -EACCES) {
        return;
    }
    if (node && result == 0 &&
        (!node->now->after.mode || S_ISDIR(node->now->after.mode) == S_ISDIR(now.mode))) {
        take_state(history, node, now);
        return;
    }
    if (node && (depth == SURVEY_ALL || !node->home)) {
        node->is_disturbed = true;
        node_move(node, NULL);
    }
    if (result == 0 && depth == SURVEY_ALL) {
        add_stranger(history, slot, &now);
    }
}

/* Makes one node of a removed one and the added one that has taken its name. */
static void merge(struct history *history, struct slot *slot) {
    struct file_node *old = slot->original;
    struct file_node *new = slot->current;
    if (!old || !new || old->place || new->home || node_is_folder(old) != node_is_folder(new) ||
        !(old->is_wanted || node_is_folder(old))) {
        return;
    }
    FOR_EACH_SLOT (inner, new) {
        if (inner->current) {
            node_move(inner->current, history_slot(history, old, inner->name));
        }
    }
    /* A folder that somebody else has made again serves as it is. */
    if (node_is_folder(old) && (!old->old->is_known || (new->is_disturbed && !new->is_wanted))) {
        old->old->before = new->now->after;
        old->is_disturbed = new->is_disturbed = false;
    }
    node_move(new, NULL);
    node_move(old, slot);
    new->heir = old;
    old->now = new->now;
    old->run = new->run ? new->run : old->run;
    old->is_wanted |= new->is_wanted;
    old->is_disturbed |= new->is_disturbed;
    old->is_opened_up = new->is_opened_up;
    old->has_new_entries = true;
}

static bool is_modified(struct history *history, const struct file_node *node) {
    const struct file_state *before = &node->old->before;
    const struct file_state *after = &node->now->after;
    if (!state_has_same_access(before, after) || !(S_ISREG(after->mode) || S_ISLNK(after->mode))) {
        return !state_has_same_access(before, after) ||
               (node->old->has_new_times && !node->now->has_foreign_time &&
                !state_has_same_time(before, after));
    }
    bool looks_same = state_has_same_content(before, after);
    if (!node_has_new_content(node) || before->size != after->size || !(looks_same || node->is_disturbed)) {
        return !looks_same;
    }
    /* The times may have been set back, or the user may have put the old content back by other means. */
    struct file_state now;
    int folder = history_open_folder(history, node->place->folder);
    bool is_there =
        folder >= 0 && state_read(folder, node->place->name, &now) == 0 && state_is_same(&now, after);
    int matches = is_there ? kept_matches(history, node, folder, node->place->name) : -1;
    return matches < 0 ? !looks_same : !matches;
}

static bool has_other_attributes(struct history *history, const struct file_node *node) {
    if (!node_has_new_attributes(node)) {
        return false;
    }
    struct arena arena = {0};
    int folder = history_open_folder(history, node->place->folder);
    const char *now = folder < 0 ? NULL : attributes_read(&arena, folder, node->place->name);
    bool differs = !same_text(now, node->old->attributes);
    arena_free(&arena);
    return differs;
}

/* What has been done to a file through any of its names holds for each. */
static void conclude(struct history *history, struct file_node *node) {
    node->is_wanted |= node->home && node->place && node->old->is_wanted;
    node->run = node->run ? node->run : node->old->changer;
    node->is_disturbed |= node->old->is_disturbed || node->now->is_disturbed ||
                          (node->now->is_adopted && (node->home != node->place || node->old != node->now));
    node->is_modified = node->home && node->place && node->is_wanted &&
                        (is_modified(history, node) || has_other_attributes(history, node));
}

void survey_strangers(struct history *history, struct file_node *folder) {
    int handle = history_open_folder(history, folder);
    AUTO_FD int fd = handle < 0 ? -1 : openat(handle, ".", O_RDONLY | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries) {
        return;
    }
    take_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct slot *slot =
            word_in(entry->d_name, ". ..") ? NULL : history_slot(history, folder, entry->d_name);
        struct file_state state;
        if (slot && !slot->current && state_read(dirfd(entries), slot->name, &state) == 0) {
            add_stranger(history, slot, &state);
        }
    }
    closedir(entries);
}

static bool needs_a_look(const struct slot *slot, enum survey_depth depth) {
    const struct file_node *node = slot->current;
    return depth == SURVEY_ALL ? node || slot->original : node && node->is_wanted && !node->now->has_result;
}

static void survey(struct history *history, struct file_node *folder, enum survey_depth depth) {
    FOR_EACH_SLOT (slot, folder) {
        if (needs_a_look(slot, depth)) {
            compare(history, slot, depth);
        }
        merge(history, slot);
        struct file_node *node = slot->current;
        if (node && node_is_folder(node)) {
            survey(history, node, depth);
        }
    }
    if (depth == SURVEY_ALL && node_change(folder) == NET_ADDED) {
        survey_strangers(history, folder);
    }
}

void history_survey(struct history *history, enum survey_depth depth) {
    survey(history, history->root, depth);
    for (struct file_node *node = history->nodes; node; node = node->next) {
        conclude(history, node);
    }
}
