/* The net changes of a surveyed history. */
#pragma once

#include "policy/base/text.h"
#include "supervisor/journal/read/history.h"

/* Real paths. An empty list stands for everything. */
struct path_filter {
    const char **paths;
    size_t count;
};

struct change {
    const struct file_node *node;
    enum change_kind kind;
    const char *real; /* where it is, or was if it has been removed */
    const char *from; /* of a move */
};

struct change_counts {
    size_t of[NET_KINDS];
};

/* Replays and surveys what is selected, for showing it. */
void history_load(struct history *history, const struct selection *selection);
/* Whether the node was or is at or below one of the paths. */
bool filter_covers(const struct path_filter *filter, const struct file_node *node);
/* Refreshing git's index does not count, or `undo` would mostly take back a `git status`. */
bool history_has_changes(const struct history *history, const struct path_filter *filter);
struct change change_of(struct arena *arena, const struct file_node *node);
/* In the order of their runs, and then of their paths, with a folder just before what it holds. */
size_t changes_list(struct history *history, const struct path_filter *filter, struct change **ret_changes);
/* Whether the old content of a changed file is missing from the store. */
bool node_is_unkept(const struct history *history, const struct file_node *node);

/* "added", and so on. */
const char *change_word(enum change_kind kind);
/* A folder that comes or goes with its files is not counted beside them. */
bool change_is_counted(const struct file_node *node);
void counts_add(struct change_counts *counts, const struct file_node *node);
/* Adds "3 added, 1 removed", with `words` for the kinds if they are given. Returns false if all are 0. */
bool counts_describe(struct text *text, const struct change_counts *counts, const char *const *words);
/* The same for all changes of a history. */
bool history_describe(struct text *text, const struct history *history);
