#include "supervisor/journal/undo/undo.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/journal/read/kept.h"
#include "supervisor/journal/read/survey.h"
#include "supervisor/journal/undo/actions.h"
#include "supervisor/journal/undo/plan.h"

enum { KEPT_NAME_BYTES = 200 };

struct undo {
    struct actor actor;
    const struct undo_request *request;
    struct undo_result result;
    size_t done;
    size_t total;
    unsigned asides;
};

static void fail(struct undo *undo, struct file_node *node, int error) {
    node->error = -error;
    plan_leave(node, undo->actor.is_unrecorded ? OBSTACLE_NO_REDO
                     : error == -ESTALE        ? OBSTACLE_CHANGED
                     : error == -EEXIST        ? OBSTACLE_NAME_TAKEN
                     : error == -ENOTEMPTY     ? OBSTACLE_NEW_FILES
                                               : OBSTACLE_ERROR);
}

/* `counts` has the node's change as it was before the actions. */
static void conclude(struct undo *undo, struct file_node *node, const struct change_counts *counts,
                     int result) {
    if (result < 0) {
        fail(undo, node, result);
    }
    for (enum change_kind kind = NET_ADDED; result == 0 && kind < NET_KINDS; kind++) {
        undo->result.done.of[kind] += counts->of[kind];
    }
    undo->request->progress(++undo->done, undo->total);
    arena_reset(&undo->actor.scratch);
}

/* A run may have closed a folder to its owner, as Go does with its modules. */
static void open_up(struct undo *undo, struct file_node *folder) {
    FOR_EACH_SLOT (slot, folder) {
        struct file_node *node = slot->current;
        struct file_state now;
        if (!node || (node->now->after.mode && !node_is_folder(node))) {
            continue;
        }
        int handle = history_open_folder(undo->actor.history, folder);
        if (handle < 0 || state_read(handle, slot->name, &now) < 0 || !S_ISDIR(now.mode)) {
            continue;
        }
        const mode_t closed = now.mode;
        now.mode |= S_IRWXU;
        if (now.mode != closed && now.uid == geteuid() && (node->old->is_known || !(closed & S_IXUSR)) &&
            action_set(&undo->actor, node, &now, false) == 0) {
            node->is_disturbed |= node->now->has_result && node->now->after.mode != closed && node->is_wanted;
            node->now->after.mode = closed;
            node->is_opened_up = true;
        }
        arena_reset(&undo->actor.scratch);
        open_up(undo, node);
    }
}

static bool is_written_original(const struct file_node *node) {
    return node->old->was_written && node->now->after.id == node->old->before.id;
}

/* A name that is to go may be the only one by which the history knows a file that it has changed. */
static int remove_name(struct actor *actor, struct file_node *node) {
    struct file_node link = *node;
    const struct inode *inode = link.old = node->now;
    int result = 0;
    if ((!node->home || node->old != inode) && !inode->is_new && inode->is_wanted && !inode->is_disturbed) {
        result = !is_written_original(&link) ? action_set(actor, &link, &inode->before, !inode->was_written)
                 : kept_copy(actor->history, &actor->scratch, &link) ? action_rewrite(actor, &link)
                                                                     : 0;
    }
    return result < 0 ? result : action_remove(actor, node);
}

static void remove_added(struct undo *undo, struct file_node *node) {
    FOR_EACH_SLOT (slot, node) {
        if (slot->current) {
            remove_added(undo, slot->current);
        }
    }
    if (node->acts && !node->home) {
        struct change_counts counts = {0};
        counts_add(&counts, node);
        conclude(undo, node, &counts, remove_name(&undo->actor, node));
    }
}

/* What has a name now may have to go where something else still is, so it steps aside first. */
static int clear_slot(struct undo *undo, struct slot *slot) {
    struct file_node *node = slot->current;
    if (node && node->acts && !node->home && !node_is_folder(node) && !node->now->is_shared) {
        remove_added(undo, node);
    } else if (node && node->acts) {
        /* It keeps the end of its name, so that a rule such as `*.env` covers it meanwhile. */
        size_t length = strlen(slot->name);
        const char *name =
            arena_printf(&undo->actor.scratch, ".permwrap-undo-%d-%u-%s", getpid(), undo->asides++,
                         slot->name + (length > KEPT_NAME_BYTES ? length - KEPT_NAME_BYTES : 0));
        int result = action_move(&undo->actor, node, history_slot(undo->actor.history, slot->folder, name));
        if (result < 0) {
            fail(undo, node, result);
        }
    }
    undo->actor.is_unrecorded = false;
    return slot->current ? -EEXIST : 0;
}

/* In place if it can be, since that keeps the file's other names and its extended attributes. */
static int restore_content(struct actor *actor, struct file_node *node) {
    if (node->now->after.id == node->old->before.id) {
        int result = action_rewrite(actor, node);
        if (node->now->after.links > 1 ||
            !(actor->is_unrecorded || result == -ETXTBSY || result == -EACCES)) {
            return result;
        }
    }
    struct slot *slot = node->place;
    int result = remove_name(actor, node);
    return result < 0 ? result : action_create(actor, node, slot);
}

static int restore_file(struct actor *actor, struct file_node *node, bool was_created) {
    if (!was_created && !node->is_modified) {
        return 0;
    }
    int result = !was_created && node_has_new_content(node) ? restore_content(actor, node) : 0;
    /* A file that has come back from the store is as it was when it was removed. */
    if (result == 0 && is_written_original(node)) {
        return action_rewrite(actor, node);
    }
    /* After somebody else's write, the old time would be a lie. */
    const struct file_state *before = &node->old->before;
    bool sets_time = !node->is_disturbed && node->now->after.size == before->size;
    return result < 0 || (was_created && state_is_same(&node->now->after, before))
               ? result
               : action_set(actor, node, before, sets_time);
}

static void restore(struct undo *undo, struct file_node *node) {
    struct change_counts counts = {0};
    counts_add(&counts, node);
    bool is_created = !node->place;
    int result = node->place == node->home ? 0 : clear_slot(undo, node->home);
    if (result == 0 && node->place != node->home) {
        result = is_created ? action_create(&undo->actor, node, node->home)
                            : action_move(&undo->actor, node, node->home);
    }
    if (result == 0 && !node_is_folder(node)) {
        result = restore_file(&undo->actor, node, is_created);
        result = result < 0 ? result : action_restore_attributes(&undo->actor, node);
    }
    conclude(undo, node, &counts, result);
}

/* From the top down, so that a folder is never moved into itself. */
static void restore_below(struct undo *undo, struct file_node *folder) {
    FOR_EACH_SLOT (slot, folder) {
        if (slot->original && slot->original->acts) {
            restore(undo, slot->original);
        }
    }
    FOR_EACH_SLOT (inner, folder) {
        if (inner->original && inner->original->place) {
            restore_below(undo, inner->original);
        }
    }
}

/* From the bottom up, and last, since every entry changes its folder's time and needs its mode. */
static void finish_folders(struct undo *undo, struct file_node *folder) {
    bool has_old_entries = true;
    FOR_EACH_SLOT (slot, folder) {
        has_old_entries &= slot->current == slot->original;
        if (slot->current && node_is_folder(slot->current)) {
            finish_folders(undo, slot->current);
        }
    }
    bool is_restored = folder->acts && folder->old->is_known;
    bool sets_time = folder->old->is_known && folder->home && has_old_entries &&
                     !folder->now->has_foreign_time &&
                     (folder->has_new_entries || (is_restored && folder->old->has_new_times));
    if (is_restored || sets_time || folder->is_opened_up) {
        struct file_state wanted = is_restored ? folder->old->before : folder->now->after;
        wanted.modified_seconds = folder->old->before.modified_seconds;
        wanted.modified_nanoseconds = folder->old->before.modified_nanoseconds;
        int result = is_restored ? action_restore_attributes(&undo->actor, folder) : 0;
        result = result < 0 ? result : action_set(&undo->actor, folder, &wanted, sets_time);
        if (result < 0) {
            fail(undo, folder, result);
        }
        arena_reset(&undo->actor.scratch);
    }
}

/* A file with several names was linked out of the store. Its link there would keep its count too high. */
static void drop_spare_links(struct undo *undo) {
    struct history *history = undo->actor.history;
    for (const struct file_node *node = history->nodes; node; node = node->next) {
        if (node->old->linker && node->home && node->place != node->home && node->old->is_shared) {
            return;
        }
    }
    for (const struct file_node *node = history->nodes; node; node = node->next) {
        struct file_state state;
        const char *link = node->is_created && node->old->is_shared
                               ? kept_link(history, &undo->actor.scratch, node, &state)
                               : NULL;
        if (link && state.links > 1) {
            unlink(link);
        }
        arena_reset(&undo->actor.scratch);
    }
}

void undo_rehearse(struct history *history, const struct undo_request *request) {
    history_survey(history, SURVEY_ALL);
    undo_plan(history, &request->filter, request->force);
}

struct undo_result undo_perform(struct history *history, const struct undo_request *request,
                                struct journal *journal) {
    struct undo undo = {.actor = {.history = history, .journal = journal, .force = request->force},
                        .request = request};
    if (geteuid() != 0) {
        open_up(&undo, history->root);
    }
    history_survey(history, SURVEY_ALL);
    undo_plan(history, &request->filter, request->force);
    for (const struct file_node *node = history->nodes; node; node = node->next) {
        undo.total += node->acts;
    }
    restore_below(&undo, history->root);
    remove_added(&undo, history->root);
    finish_folders(&undo, history->root);
    drop_spare_links(&undo);
    for (size_t i = 0; i < history->selection->count; i++) {
        const struct stored_run *run = &history->selection->runs[i];
        if (history->selection->roles[i] || (run->kind != RUN_COMMAND && run->started > history->started)) {
            store_recount(run);
        }
    }
    arena_free(&undo.actor.scratch);
    undo.result.has_history = history->root->slots.count > 0;
    undo.result.has_lost = undo.actor.has_lost;
    return undo.result;
}
