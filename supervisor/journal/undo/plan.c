#include "supervisor/journal/undo/plan.h"

#include "supervisor/journal/read/survey.h"
#include "supervisor/journal/undo/repositories.h"

static bool leaves_its_place(const struct file_node *node) {
    return node->acts && node->place != node->home;
}

void plan_leave(struct file_node *node, enum obstacle obstacle) {
    if (!node->acts) {
        return;
    }
    bool would_leave = leaves_its_place(node);
    node->acts = false;
    node->obstacle = (unsigned char)obstacle;
    if (!node->place) {
        FOR_EACH_SLOT (slot, node) {
            if (slot->original) {
                plan_leave(slot->original, OBSTACLE_FOLLOWS);
            }
        }
    } else if (would_leave) {
        if (node->place->original) {
            plan_leave(node->place->original, OBSTACLE_NAME_TAKEN);
        }
        if (!node->place->folder->home) {
            plan_leave(node->place->folder, OBSTACLE_FOLLOWS);
        }
    }
}

/* For --force: somebody else's file is in the way, and goes with all that it holds. */
static void take_away(struct history *history, struct file_node *node) {
    if (node->home || node->acts) {
        return;
    }
    node->acts = node->is_wanted = true;
    if (node_is_folder(node)) {
        survey_strangers(history, node);
    }
    FOR_EACH_SLOT (slot, node) {
        if (slot->current) {
            take_away(history, slot->current);
        }
    }
}

/* A file that comes back needs its folder, whether or not that was asked for. */
static void bring_folders_above(struct file_node *node, bool force) {
    struct file_node *folder = node->home->folder;
    for (; !folder->place && !folder->acts && (folder->is_wanted || force); folder = folder->home->folder) {
        folder->acts = folder->is_wanted = true;
    }
}

static void make_way(struct history *history, struct file_node *node, bool force) {
    if (node->home && node->home != node->place) {
        bring_folders_above(node, force);
    }
    if (force && node->home && node->home->current) {
        take_away(history, node->home->current);
    }
    FOR_EACH_SLOT (slot, node) {
        if (force && !node->home && slot->current) {
            take_away(history, slot->current);
        }
    }
}

static enum obstacle own_obstacle(const struct history *history, const struct file_node *node, bool force) {
    if (node->is_disturbed && !force) {
        return node->place && !node->now->has_result ? OBSTACLE_IN_USE : OBSTACLE_CHANGED;
    }
    return node_is_unkept(history, node) ? OBSTACLE_UNKEPT : OBSTACLE_NONE;
}

static enum obstacle obstacle_around(const struct file_node *node) {
    if (node->home && node->home != node->place) {
        const struct file_node *folder = node->home->folder;
        const struct file_node *occupant = node->home->current;
        return !folder->place && !folder->acts           ? OBSTACLE_NO_FOLDER
               : occupant && !leaves_its_place(occupant) ? OBSTACLE_NAME_TAKEN
                                                         : OBSTACLE_NONE;
    }
    FOR_EACH_SLOT (slot, node) {
        if (!node->home && slot->current && !slot->current->acts) {
            return slot->current->obstacle ? OBSTACLE_FOLLOWS : OBSTACLE_NEW_FILES;
        }
    }
    return OBSTACLE_NONE;
}

void undo_plan(struct history *history, const struct path_filter *filter, bool force) {
    for (struct file_node *node = history->nodes; node; node = node->next) {
        node->acts = node_change(node) && filter_covers(filter, node);
    }
    /* The second round is for the folders that the first has added. */
    for (int round = 0; round < 2; round++) {
        for (struct file_node *node = history->nodes; node; node = node->next) {
            if (node->acts) {
                make_way(history, node, force);
            }
        }
    }
    for (struct file_node *node = history->nodes; node; node = node->next) {
        enum obstacle obstacle = node->acts ? own_obstacle(history, node, force) : OBSTACLE_NONE;
        obstacle = node->acts && !obstacle ? obstacle_around(node) : obstacle;
        if (obstacle) {
            plan_leave(node, obstacle);
        }
    }
    repositories_protect(history);
}
