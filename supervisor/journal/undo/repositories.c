#include "supervisor/journal/undo/repositories.h"

#include <fcntl.h>
#include <string.h>

#include "supervisor/journal/undo/plan.h"
#include "supervisor/kernel/tree.h"

struct inspection {
    struct history *history;
    const char *git_dir;
};

/* Returns 1 for a file that will not be as it was before the runs. */
static int find_later_use(void *context, const char *below, const struct statx *info) {
    const struct inspection *inspection = context;
    if (!S_ISREG(info->stx_mode) || starts_with(below, "objects/")) {
        return 0;
    }
    struct arena arena = {0};
    const struct file_node *node =
        history_find(inspection->history, path_join(&arena, inspection->git_dir, below));
    arena_free(&arena);
    if (node && node_change(node)) {
        return !node->acts;
    }
    const struct file_state state = state_of(info);
    return state_is_newer(&state, inspection->history->started);
}

static bool has_acting_addition(const struct file_node *node) {
    FOR_EACH_SLOT (slot, node) {
        if (slot->current && has_acting_addition(slot->current)) {
            return true;
        }
    }
    return node->acts && !node->home;
}

/* Objects that nothing refers to do no harm, so keeping them is not reported. */
static void keep_additions(struct file_node *node) {
    FOR_EACH_SLOT (slot, node) {
        if (slot->current) {
            keep_additions(slot->current);
        }
    }
    if (!node->home) {
        node->acts = node->is_wanted = false;
        node->obstacle = OBSTACLE_NONE;
    }
}

static void protect(struct history *history, struct file_node *objects) {
    struct file_node *git_dir = objects->place->folder;
    struct arena arena = {0};
    struct inspection inspection = {history, slot_path(&arena, git_dir->place, MOMENT_NOW)};
    int folder = history_open_folder(history, git_dir);
    struct file_state head;
    if (folder >= 0 && state_read(folder, "HEAD", &head) == 0 &&
        tree_visit(folder, ".", find_later_use, &inspection) != 0) {
        bool is_new = node_change(git_dir) == NET_ADDED;
        if (is_new) {
            plan_leave(git_dir, OBSTACLE_REPOSITORY);
        }
        keep_additions(is_new ? git_dir : objects);
        git_dir->is_wanted |= is_new;
        git_dir->obstacle = is_new ? OBSTACLE_REPOSITORY : git_dir->obstacle;
    }
    arena_free(&arena);
}

void repositories_protect(struct history *history) {
    for (struct file_node *node = history->nodes; node; node = node->next) {
        if (node->place && strcmp(node->place->name, "objects") == 0 && has_acting_addition(node)) {
            protect(history, node);
        }
    }
}
