/* Which runs and which of their records the user asked for. */
#pragma once

#include <time.h>

#include "policy/base/arena.h"
#include "supervisor/audit/read/entry.h"

/* NULL fields do not restrict. */
struct filter {
    const char *project; /* "" for runs without one */
    bool enclosing;      /* also the projects that `project` lies in */
    const char *run;     /* the start of an id */
    const char *session; /* the same */
    size_t last;         /* 0 for all runs */
    bool by_session;     /* for `last`, all the runs of a session count as one */

    const char *since;
    const char *until;
    const char *action;
    const char *path;
    const char *command;

    /* Set by filter_compile, from `action`. */
    enum logged_action wanted_action;
    bool wants_refusals;
};

/* Text as the log has it, where a byte that is not UTF-8 is written \xHH. NULL stays NULL. */
const char *filter_as_logged(struct arena *arena, const char *text);
/* Checks `since` to `command`, which hold what the user typed, and turns them into what is compared. */
int filter_compile(struct filter *filter, struct arena *arena, time_t now, struct error *error);
bool filter_picks_records(const struct filter *filter);

/* These two need only entry_peek. */
bool filter_admits_run(const struct filter *filter, const struct log_entry *entry);
bool filter_in_period(const struct filter *filter, const struct log_entry *entry);
bool filter_matches(const struct filter *filter, const struct log_entry *entry);
