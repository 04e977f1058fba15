/* Finds the wanted runs in a log and hands out their records, oldest first. */
#pragma once

#include "supervisor/audit/read/filter.h"

/* Run ids by their 64-bit hash: a log can hold too many runs to keep their names. */
struct run_set {
    uint64_t *slots;
    size_t capacity;
    size_t count;
};

struct log_query {
    struct lines lines;
    struct filter filter;
    struct run_set runs;
    bool closed;    /* `runs` is complete */
    bool cut_short; /* by `filter.last` */
    size_t skipped; /* lines that are not records */
};

typedef void entry_visitor(const struct log_entry *entry, void *context);
/* Gets a record that is only peeked at. Returns whether that was enough. */
typedef bool entry_peeker(const struct log_entry *entry, void *context);

/* Applies `filter.last`, reading back from the end only as far as it must. */
void query_pick_newest(struct log_query *query);
/* Visits the records that match, from where the last walk ended. */
void query_walk(struct log_query *query, entry_visitor *visit, void *context);
/* The same, but with the other records of the wanted runs too. Those that `peek` takes are not parsed. */
void query_walk_runs(struct log_query *query, entry_peeker *peek, entry_visitor *visit, void *context);
/* Makes the next walk, after lines_refresh, visit what is new in any wanted run, however old the run. */
void query_start_following(struct log_query *query);
void query_close(struct log_query *query);
