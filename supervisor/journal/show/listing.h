/* Changes as a list for people, or as JSON lines. */
#pragma once

#include "policy/knowledge/guards/guards.h"
#include "supervisor/journal/read/changes.h"

struct listing {
    struct history *history;
    const struct path_filter *filter;
    struct guards *guards; /* that tell which files run later; or NULL */
    const struct change *changes;
    size_t count;
    const char *const *words; /* for the kinds of change, if not the usual ones */
    const char *const *count_words;
    /* Is called after the line of each change that has one. With it, only git's own folder is folded. */
    void (*print_details)(const struct listing *listing, const struct change *change);
};

/* Under a heading for each run. A folder with many changes gets one line. */
void listing_print(const struct listing *listing);
void listing_print_json(const struct listing *listing);
/* A real path as it is shown: relative to the project, with control characters made visible. */
const char *listing_name(struct arena *arena, const char *project, const char *real);
/* "run ID  TIME  $ COMMAND", and a newline. */
void listing_print_run(const struct stored_run *run, const char *note);
