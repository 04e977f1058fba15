#include "supervisor/journal/undo/undo.h"

#include <errno.h>
#include <unistd.h>

#include "supervisor/journal/read/kept.h"
#include "supervisor/journal/read/survey.h"
#include "supervisor/journal/undo/actions.h"
#include "supervisor/journal/undo/plan.h"

struct undo {
    struct actor actor;
    const struct undo_request *request;
    struct undo_result result;
    size_t done;
    size_t total;
    unsigned asides;
};

static void fail(struct undo *undo, struct node *node, int error) {
    node->error = -error;
    plan_leave(node, undo->actor.is_unrecorded ? OBSTACLE_NO_REDO
                     : error == -ESTALE        ? OBSTACLE_CHANGED
                     : error == -EEXIST        ? OBSTACLE_NAME_TAKEN
                     : error == -ENOTEMPTY     ? OBSTACLE_NEW_FILES
                                               : OBSTACLE_ERROR);
}

/* `counts` has the node's change as it was before the actions. */
static void conclude(struct undo *undo, struct node *node, const struct change_counts *counts, int result) {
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
static void open_up(struct undo *undo, struct node *folder) {
    FOR_EACH_SLOT (slot, folder) {
        struct node *node = slot->current;
        struct file_state now;
        if (!node || (node->after.mode && !node_is_folder(node))) {
            continue;
        }
        int handle = history_open_folder(undo->actor.history, folder);
        if (handle < 0 || state_read(handle, slot->name, &now) < 0 || !S_ISDIR(now.mode)) {
            continue;
        }
        const mode_t closed = now.mode;
        now.mode |= S_IRWXU;
        if (now.mode != closed && now.uid == geteuid() && (node->is_known || !(closed & S_IXUSR)) &&
            action_set(&undo->actor, node, &now, false) == 0) {
            node->is_disturbed |= node->has_result && node->after.mode != closed && node->is_wanted;
            node->after.mode = closed;
            node->is_opened_up = true;
        }
        arena_reset(&undo->actor.scratch);
        open_up(undo, node);
    }
}

static void remove_added(struct undo *undo, struct node *node) {
    FOR_EACH_SLOT (slot, node) {
        if (slot->current) {
            remove_added(undo, slot->current);
        }
    }
    if (node->acts && !node->home) {
        struct change_counts counts = {0};
        counts_add(&counts, node);
        conclude(undo, node, &counts, action_remove(&undo->actor, node));
    }
}

/* What has a name now may have to go where something else still is, so it steps aside first. */
static int clear_slot(struct undo *undo, struct slot *slot) {
    struct node *node = slot->current;
    if (node && node->acts && !node->home && !node_is_folder(node)) {
        remove_added(undo, node);
    } else if (node && node->acts) {
        const char *name =
            arena_printf(&undo->actor.scratch, ".permwrap-undo-%d-%u", getpid(), undo->asides++);
        int result = action_move(&undo->actor, node, history_slot(undo->actor.history, slot->folder, name));
        if (result < 0) {
            fail(undo, node, result);
        }
    }
    undo->actor.is_unrecorded = false;
    return slot->current ? -EEXIST : 0;
}

/* In place if it can be, since that keeps the file's other names and its extended attributes. */
static int restore_content(struct actor *actor, struct node *node) {
    bool is_same_file = node->after.id == node->before.id && S_ISREG(node->before.mode);
    if (is_same_file && !node->was_written && node->linker) {
        return action_set(actor, node, &node->before, true);
    }
    if (is_same_file) {
        int result = action_rewrite(actor, node);
        if (node->after.links > 1 || !(actor->is_unrecorded || result == -ETXTBSY || result == -EACCES)) {
            return result;
        }
    }
    struct slot *slot = node->place;
    int result = action_remove(actor, node);
    return result < 0 ? result : action_create(actor, node, slot);
}

static int restore_file(struct actor *actor, struct node *node, bool was_created) {
    int result = 0;
    if (!was_created && !node->has_new_content) {
        /* After somebody else's write, the old time would be a lie. */
        return node->is_modified ? action_set(actor, node, &node->before, !node->is_disturbed) : 0;
    }
    if (!was_created) {
        const uint64_t id = node->after.id;
        if (!node->is_modified || (result = restore_content(actor, node)) < 0 || node->after.id == id) {
            return result;
        }
    }
    /* If the file itself has come back from the store, it is as it was when it was removed. */
    if (node->was_written && node->after.changed != node->before.changed) {
        return action_rewrite(actor, node);
    }
    bool has_grown = node->after.size != node->before.size;
    return state_is_same(&node->after, &node->before) ? 0
                                                      : action_set(actor, node, &node->before, !has_grown);
}

static void restore(struct undo *undo, struct node *node) {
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
    }
    conclude(undo, node, &counts, result);
}

/* From the top down, so that a folder is never moved into itself. */
static void restore_below(struct undo *undo, struct node *folder) {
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
static void finish_folders(struct undo *undo, struct node *folder) {
    bool has_old_entries = true;
    FOR_EACH_SLOT (slot, folder) {
        has_old_entries &= slot->current == slot->original;
        if (slot->current && node_is_folder(slot->current)) {
            finish_folders(undo, slot->current);
        }
    }
    bool is_restored = folder->acts && folder->is_known;
    bool sets_time = folder->is_known && folder->home && has_old_entries && !folder->has_foreign_time &&
                     (folder->has_new_entries || (is_restored && folder->has_new_times));
    if (is_restored || sets_time || folder->is_opened_up) {
        struct file_state wanted = is_restored ? folder->before : folder->after;
        wanted.modified_seconds = folder->before.modified_seconds;
        wanted.modified_nanoseconds = folder->before.modified_nanoseconds;
        int result = action_set(&undo->actor, folder, &wanted, sets_time);
        if (result < 0) {
            fail(undo, folder, result);
        }
        arena_reset(&undo->actor.scratch);
    }
}

/* A file with several names was linked out of the store. Its link there would keep its count too high. */
static void drop_spare_links(struct undo *undo) {
    struct history *history = undo->actor.history;
    for (const struct node *node = history->nodes; node; node = node->next) {
        if (node->linker && node->home && node->place != node->home &&
            (node->before.links > 1 || node->other_name)) {
            return;
        }
    }
    for (const struct node *node = history->nodes; node; node = node->next) {
        struct file_state state;
        const char *link = node->acts && node->home && (node->before.links > 1 || node->other_name)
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
    for (const struct node *node = history->nodes; node; node = node->next) {
        undo.total += node->acts;
    }
    restore_below(&undo, history->root);
    remove_added(&undo, history->root);
    finish_folders(&undo, history->root);
    drop_spare_links(&undo);
    arena_free(&undo.actor.scratch);
    undo.result.has_history = history->root->slots.count > 0;
    undo.result.has_lost = undo.actor.has_lost;
    return undo.result;
}
