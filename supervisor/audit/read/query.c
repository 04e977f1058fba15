#include "supervisor/audit/read/query.h"

#include <stdlib.h>
#include <string.h>

#include "policy/base/table.h"

static uint64_t *slot_of(const struct run_set *set, uint64_t hash) {
    size_t at = hash ^ hash >> 32;
    while (set->slots[at & (set->capacity - 1)] && set->slots[at & (set->capacity - 1)] != hash) {
        at++;
    }
    return &set->slots[at & (set->capacity - 1)];
}

static uint64_t hash_of(const char *run) {
    uint64_t hash = table_hash(run);
    return hash ? hash : 1;
}

static bool set_has(const struct run_set *set, const char *run) {
    return set->count > 0 && *slot_of(set, hash_of(run));
}

static void set_add(struct run_set *set, const char *run) {
    if (4 * set->count >= 3 * set->capacity) {
        struct run_set old = *set;
        set->capacity = old.capacity ? 2 * old.capacity : 64;
        size_t size = set->capacity * sizeof *set->slots;
        set->slots = memset(must_realloc(NULL, size), 0, size);
        for (size_t i = 0; i < old.capacity; i++) {
            *slot_of(set, old.slots[i]) |= old.slots[i];
        }
        free(old.slots);
    }
    uint64_t hash = hash_of(run);
    uint64_t *slot = slot_of(set, hash);
    set->count += !*slot;
    *slot = hash;
}

static void set_free(struct run_set *set) {
    free(set->slots);
    *set = (struct run_set){0};
}

static bool is_blank(const struct line *line) {
    return line->length == 0 || (line->length == 1 && line->text[0] == '\r');
}

struct search {
    struct log_query *query;
    struct run_set matching; /* runs with a record that passes the filter */
    struct run_set seen;     /* the wanted ones, with those whose start has not come yet */
    struct run_set sessions; /* the wanted ones */
    size_t picked;           /* runs and sessions that count towards `filter.last` */
    size_t open_sessions;    /* those whose start has not come yet */
    struct line oldest;      /* where the walk is to start */
    size_t skipped_before_oldest;
};

/* Returns whether the record's run is wanted. Only a confined agent's session has a record of its start. */
static bool pick_run(struct search *search, const struct log_entry *entry) {
    struct log_query *query = search->query;
    const bool in_session = query->filter.by_session && entry->session[0];
    const bool is_known = in_session && set_has(&search->sessions, entry->session);
    if (query->cut_short && !is_known) {
        return false;
    }
    set_add(&search->seen, entry->run);
    if (in_session) {
        set_add(&search->sessions, entry->session);
        set_add(&query->runs, entry->run);
        search->picked += !is_known;
        search->open_sessions += !is_known;
        search->open_sessions -=
            entry->event == EVENT_RUN && entry->role == SESSION_AGENT && search->open_sessions;
    } else if (entry->event == EVENT_RUN && !set_has(&query->runs, entry->run)) {
        set_add(&query->runs, entry->run);
        search->picked++;
    }
    query->cut_short = search->picked == query->filter.last;
    return true;
}

static bool search_line(const struct line *line, void *context) {
    struct search *search = context;
    struct log_query *query = search->query;
    const struct filter *filter = &query->filter;
    struct log_entry entry;
    if (!entry_peek(&entry, line)) {
        search->skipped_before_oldest += !is_blank(line);
        return true;
    }
    bool filters_records = filter_picks_records(filter);
    if (filters_records && filter_in_period(filter, &entry) && !set_has(&search->matching, entry.run) &&
        entry_load(&entry) && filter_matches(filter, &entry)) {
        set_add(&search->matching, entry.run);
    }
    entry_release(&entry);
    if (filter_admits_run(filter, &entry) && (!filters_records || set_has(&search->matching, entry.run)) &&
        pick_run(search, &entry)) {
        search->oldest = *line;
        search->skipped_before_oldest = 0;
    }
    return !query->cut_short || search->open_sessions > 0;
}

void query_pick_newest(struct log_query *query) {
    if (query->filter.last > 0) {
        struct search search = {.query = query, .oldest.file = query->lines.count};
        lines_backward(&query->lines, search_line, &search);
        lines_seek(&query->lines, search.oldest.file, search.oldest.offset);
        query->skipped += search.skipped_before_oldest;
        query->closed = true;
        /*
         * If the search reached the start of the log, also keep the runs whose first record was rotated
         * away.
         */
        set_free(query->cut_short ? &search.seen : &query->runs);
        query->runs = query->cut_short ? query->runs : search.seen;
        set_free(&search.matching);
        set_free(&search.sessions);
    }
}

struct walk {
    struct log_query *query;
    entry_peeker *peek; /* set for a walk of whole runs */
    entry_visitor *visit;
    void *context;
};

static bool is_wanted_run(struct log_query *query, const struct log_entry *entry) {
    if (query->closed || !filter_admits_run(&query->filter, entry)) {
        return set_has(&query->runs, entry->run);
    }
    /* Only some records name their project and session. */
    if ((query->filter.project || query->filter.session) && !query->filter.run) {
        set_add(&query->runs, entry->run);
    }
    return true;
}

static bool walk_line(const struct line *line, void *context) {
    const struct walk *walk = context;
    struct log_query *query = walk->query;
    struct log_entry entry;
    if (!entry_peek(&entry, line)) {
        query->skipped += !is_blank(line);
        return true;
    }
    if (is_wanted_run(query, &entry) && walk->visit &&
        (walk->peek ? !walk->peek(&entry, walk->context) : filter_in_period(&query->filter, &entry))) {
        if (!entry_load(&entry)) {
            query->skipped++;
        } else if (walk->peek || filter_matches(&query->filter, &entry)) {
            walk->visit(&entry, walk->context);
        }
    }
    entry_release(&entry);
    return true;
}

void query_walk(struct log_query *query, entry_visitor *visit, void *context) {
    lines_forward(&query->lines, walk_line, &(struct walk){query, NULL, visit, context});
}

void query_walk_runs(struct log_query *query, entry_peeker *peek, entry_visitor *visit, void *context) {
    lines_forward(&query->lines, walk_line, &(struct walk){query, peek, visit, context});
}

void query_start_following(struct log_query *query) {
    query->closed = false;
    lines_seek(&query->lines, 0, 0);
    query_walk(query, NULL, NULL);
    query->skipped = 0;
}

void query_close(struct log_query *query) {
    lines_close(&query->lines);
    set_free(&query->runs);
}
