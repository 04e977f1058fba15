/* What the other commands say of the journal, in a line each. */
#pragma once

#include "policy/base/table.h"
#include "policy/config/policy.h"
#include "supervisor/journal/read/selection.h"

/* Finds runs by their ids, in any project. Set `places`, and zero the rest. */
struct run_finder {
    const struct places *places;
    bool has_listed;
    struct table runs;     /* of struct stored_run */
    struct table projects; /* of struct selection, by folder */
};

/* "2 modified: a.c, b.c; 1 removed: c.c", or NULL if the journal knows of no change by that run. */
const char *summary_of_run(struct run_finder *finder, struct arena *arena, const char *id);
/* The same for what is left of the changes of a run's whole session. */
const char *summary_of_session(struct run_finder *finder, struct arena *arena, const char *id);
/* For the end of an agent's session, named by its socket. It says nothing if nothing has changed. */
void summary_report_session(const struct places *places, const char *session);
/* The space that the store takes, once the limits have been applied. */
const char *summary_of_store(struct arena *arena, const struct places *places,
                             const struct undo_settings *settings);
