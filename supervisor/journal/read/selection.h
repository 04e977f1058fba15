/* Which runs' records make up the history that `changes` shows and `undo` takes back. */
#pragma once

#include "supervisor/journal/store/store.h"

enum run_role {
    ROLE_UNUSED,
    ROLE_ASKED,     /* the user means it */
    ROLE_FOLLOW_UP, /* an undo or redo that has taken back part of those */
    ROLE_SHARED,    /* the same, but it took back other runs too */
    ROLE_BYSTANDER, /* a command that ran at the same time */
};

struct selection {
    const char *project;
    struct stored_run *runs; /* all of the project's, oldest first */
    size_t count;
    /* For each of them: */
    bool *is_undone;
    enum run_role *roles;
    int64_t since; /* earlier records of the asked runs are left out */
};

/* Lists a project's runs, with none asked for. Returns 0 or -errno. */
int selection_load(struct selection *selection, struct arena *arena, const char *project_folder,
                   const char *project);
/* The position of the one run whose id starts with `prefix`; -ENOENT for none, or -ENOTUNIQ. */
long selection_find(const struct selection *selection, const char *prefix);

/* Each of these replaces what was asked for before. */
void selection_ask_run(struct selection *selection, struct arena *arena, size_t position);
/* The run alone, as it was made, whatever has been undone since. */
void selection_ask_original(struct selection *selection, size_t position);
void selection_ask_since(struct selection *selection, struct arena *arena, size_t position);
/* With a NULL `session`, the last one. Returns false if it has no runs. */
bool selection_ask_session(struct selection *selection, struct arena *arena, const char *session);
/* The last undo that has not been redone. Returns false if there is none. */
bool selection_ask_last_undo(struct selection *selection, struct arena *arena);

/* The positions of the commands that have not been undone, the one that changed something last first. */
size_t selection_by_recency(const struct selection *selection, struct arena *arena, size_t **ret_positions);
/* For the header of an undo of this selection. */
const char *selection_targets(const struct selection *selection, struct arena *arena);
