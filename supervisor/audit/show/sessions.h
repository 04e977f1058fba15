/* Runs grouped by agent session, and what is said of a session as a whole. */
#pragma once

#include "supervisor/audit/show/tree.h"

/* An agent's session, or one run outside any. */
struct run_group {
    const char *session; /* NULL for such a run */
    const char *agent;
    const char *cwd;
    struct run_tree *runs; /* oldest first */
    int64_t start_ms;
    int64_t end_ms;
    size_t commands;
    size_t probes;
    const char *totals;  /* "12 commands, 1 failed, 2 prompts" */
    const char *refused; /* "2 refusals", or "" */
    const char *
        helpers; /* of those that are folded away: "9 programs that claude ran for itself (git, rg)", or "" */
    const char *hosts;   /* the first few that were reached, or "" */
    const char *changes; /* what the undo journal says of the session, or NULL */
    struct run_group *next;
};

/* Takes the list apart. The groups are in the order of their first runs. */
struct run_group *sessions_group(struct arena *arena, struct run_tree *runs);
/* Whether it changed a file or has a finding. */
bool run_is_eventful(const struct run_tree *run);
/* Whether the agent started it for its own purposes, and nothing came of it. */
bool run_is_folded(const struct run_tree *run);
/* "1 prompt", "2 prompts", or "" for none. */
const char *counted(struct arena *arena, size_t count, const char *noun);
