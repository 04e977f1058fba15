#include "supervisor/journal/show/obstacles.h"

#include <string.h>

#include "supervisor/journal/undo/plan.h"

enum { MOST_LINES = 50 };

static const struct {
    const char *why;
    bool yields_to_force;
} OBSTACLES[] = {
    [OBSTACLE_CHANGED] = {"it has changed since", true},
    [OBSTACLE_IN_USE] = {"the command is still running, and has it open", true},
    [OBSTACLE_UNKEPT] = {"its old content is not in the journal", false},
    [OBSTACLE_NAME_TAKEN] = {"another file has its name now", true},
    [OBSTACLE_NO_FOLDER] = {"its folder is gone, or is no longer a folder", true},
    [OBSTACLE_NEW_FILES] = {"it holds files that were added since", true},
    [OBSTACLE_REPOSITORY] = {"the repository has been used since", true},
    [OBSTACLE_FOLLOWS] = {NULL, false},
    [OBSTACLE_NO_REDO] = {"the journal cannot keep it for --redo", true},
    [OBSTACLE_ERROR] = {"it cannot be changed", false},
};

static void report_one(const struct history *history, const struct file_node *node, const char *verb) {
    struct arena arena = {0};
    const char *real = change_of(&arena, node).real;
    const char *below = path_below(real, history->selection->project);
    bool has_cause = node->obstacle == OBSTACLE_NO_REDO || node->obstacle == OBSTACLE_ERROR;
    report("%s %s: %s%s%s", verb, below && below[0] ? below : real, OBSTACLES[node->obstacle].why,
           has_cause ? ": " : "", has_cause ? strerror(node->error) : "");
    arena_free(&arena);
}

bool obstacles_report(const struct history *history, bool is_rehearsal, bool was_forced) {
    size_t count = 0;
    bool is_any_left = false;
    bool may_force = false;
    for (const struct file_node *node = history->nodes; node; node = node->next) {
        is_any_left |= node->obstacle != OBSTACLE_NONE;
        may_force |= OBSTACLES[node->obstacle].yields_to_force;
        if (OBSTACLES[node->obstacle].why && count++ < MOST_LINES) {
            report_one(history, node, is_rehearsal ? "would leave" : "left");
        }
    }
    if (count > MOST_LINES) {
        report("and %zu more", count - MOST_LINES);
    }
    if (may_force && !was_forced) {
        report("--force replaces what is in the way, and keeps it for `permwrap undo --redo`");
    }
    return is_any_left;
}
