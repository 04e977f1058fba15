/* Runs as process trees. */
#pragma once

#include "supervisor/audit/read/query.h"
#include "supervisor/audit/show/findings.h"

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
    const char *session; /* or NULL */
    const char *agent;   /* or "" */
    enum session_role role;
    const char *program;      /* the name of the first, or "" */
    struct findings findings; /* only in a session */
    bool awaits_shell;        /* the next program is the shell that is given the typed text */
    struct line shell;        /* where its record is, if it is to be shortened */
    struct tree_node root;    /* the typed text */
    const char *outcome;
    const char *changes; /* what the undo journal says of the run, or NULL */
    bool has_started;    /* a program */
    bool failed;
    int64_t end_ms;
    size_t matches[TONES]; /* records that passed the filter */
    size_t left_out;       /* of those */
    size_t folded_probes;  /* of those too */
    bool wanted;
    struct run_tree *next;
};

struct tree_limits {
    size_t per_tone; /* records of one tone in a run; the processes that led to them do not count */
    size_t per_tone_in_session;
    size_t probes; /* in a run; more are only counted */
    size_t width;
    struct finding_limits findings;
    bool wrappers; /* show all that the first shell is given, with an agent's text around the command */
    bool parsed;   /* include the commands found in shell text */
};

/* Its start, if no exit is recorded. */
int64_t run_end_ms(const struct run_tree *run);
/* The runs with a record that passes the filter, oldest first. */
struct run_tree *trees_build(struct arena *arena, struct log_query *query, const struct tree_limits *limits);
