/* Runs as process trees. */
#pragma once

#include "supervisor/audit/read/query.h"
#include "supervisor/audit/show/label.h"

struct tree_node {
    struct label label;
    struct tree_node *parent;
    struct tree_node *first_child;
    struct tree_node *last_child;
    struct tree_node *next;
    long ppid;
    int depth;
};

struct run_tree {
    const char *id;
    const char *cwd;
    struct tree_node root; /* the typed text */
    const char *outcome;
    const char *changes; /* what the undo journal says of the run, or NULL */
    bool failed;
    int64_t end_ms;
    size_t matches[TONES]; /* records that passed the filter */
    size_t left_out;       /* of those */
    bool wanted;
    struct run_tree *next;
};

struct tree_limits {
    size_t per_tone; /* records of one tone in a run; the processes that led to them do not count */
    size_t width;
    bool parsed; /* include the commands found in shell text */
};

/* The runs with a record that passes the filter, oldest first. */
struct run_tree *trees_build(struct arena *arena, struct log_query *query, const struct tree_limits *limits);
