#include "supervisor/journal/read/selection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/table.h"
#include "policy/base/text.h"

/* The next id in a run's targets, or NULL. */
static const char *next_target(struct arena *arena, const char **targets, bool *ret_is_whole) {
    const char *word = (*targets && **targets) ? next_word(arena, targets) : NULL;
    *ret_is_whole = word && word[0] == '+';
    return word && *ret_is_whole ? word + 1 : word;
}

/* A run is undone by a complete undo that nothing has taken back since, not even in part. */
static void find_undone(struct selection *selection) {
    struct arena arena = {0};
    struct table taken_back = {0}; /* with a value if whole, and when */
    for (size_t i = selection->count; i-- > 0;) {
        struct stored_run *run = &selection->runs[i];
        const struct table_entry *entry = table_find(&taken_back, run->id);
        const struct stored_run *undo = entry ? entry->value : NULL;
        selection->is_undone[i] = undo && undo->started > run->progress.changed;
        bool is_whole = false;
        const char *targets = selection->is_undone[i] ? NULL : run->targets;
        for (const char *id; (id = next_target(&arena, &targets, &is_whole));) {
            struct table_entry *target = table_put(&taken_back, &arena, id);
            if (is_whole && !entry && (run->progress.flags & RUN_COMPLETE) && !target->value) {
                target->value = run;
            }
        }
    }
    arena_free(&arena);
}

int selection_load(struct selection *selection, struct arena *arena, const char *project_folder,
                   const char *project) {
    struct stored_runs runs = {0};
    int result = store_list(&runs, arena, project_folder, NULL);
    *selection = (struct selection){.project = project,
                                    .runs = runs.items,
                                    .count = runs.count,
                                    .is_undone = arena_alloc(arena, runs.count * sizeof(bool)),
                                    .roles = arena_alloc(arena, runs.count * sizeof(enum run_role))};
    find_undone(selection);
    return result;
}

long selection_find(const struct selection *selection, const char *prefix) {
    long found = -ENOENT;
    for (size_t i = 0; i < selection->count; i++) {
        if (starts_with(selection->runs[i].id, prefix)) {
            found = found == -ENOENT ? (long)i : -ENOTUNIQ;
        }
    }
    return found;
}

static void clear(struct selection *selection) {
    memset(selection->roles, 0, selection->count * sizeof *selection->roles);
    selection->since = 0;
}

static int64_t end_of(const struct stored_run *run) {
    return run->is_live ? INT64_MAX : run->progress.until;
}

/* `used` has the runs of the history so far, and `unused` the other ones that still have an effect. */
static enum run_role role_of_undo(struct arena *arena, const struct stored_run *run, const struct table *used,
                                  const struct table *unused) {
    bool follows = false;
    bool is_shared = false;
    bool is_whole = false;
    for (const char *targets = run->targets, *id; (id = next_target(arena, &targets, &is_whole));) {
        follows |= table_find(used, id) != NULL;
        is_shared |= table_find(unused, id) != NULL;
    }
    return !follows ? ROLE_UNUSED : is_shared ? ROLE_SHARED : ROLE_FOLLOW_UP;
}

/* Finds the other runs that bear on the asked ones. */
static void complete(struct selection *selection, struct arena *arena) {
    struct table used = {0};
    struct table unused = {0};
    int64_t first = INT64_MAX;
    int64_t last = 0;
    for (size_t i = 0; i < selection->count; i++) {
        const struct stored_run *run = &selection->runs[i];
        enum run_role *role = &selection->roles[i];
        if (*role == ROLE_ASKED) {
            first = run->started < first ? run->started : first;
            last = end_of(run) > last ? end_of(run) : last;
        } else if (selection->is_undone[i]) {
            continue;
        } else {
            *role = role_of_undo(arena, run, &used, &unused);
        }
        table_add(*role ? &used : &unused, arena, run->id);
    }
    for (size_t i = 0; i < selection->count; i++) {
        const struct stored_run *run = &selection->runs[i];
        if (!selection->roles[i] && !selection->is_undone[i] && run->kind == RUN_COMMAND && !run->damage &&
            run->started < last && end_of(run) > first) {
            selection->roles[i] = ROLE_BYSTANDER;
        }
    }
}

void selection_ask_original(struct selection *selection, size_t position) {
    clear(selection);
    selection->roles[position] = ROLE_ASKED;
}

void selection_ask_run(struct selection *selection, struct arena *arena, size_t position) {
    clear(selection);
    selection->roles[position] = selection->is_undone[position] ? ROLE_UNUSED : ROLE_ASKED;
    complete(selection, arena);
}

static bool is_in_force(const struct selection *selection, size_t position) {
    return selection->runs[position].kind == RUN_COMMAND && !selection->is_undone[position];
}

void selection_ask_since(struct selection *selection, struct arena *arena, size_t position) {
    clear(selection);
    selection->since = selection->runs[position].started;
    for (size_t i = 0; i < selection->count; i++) {
        const struct stored_run *run = &selection->runs[i];
        bool goes_on = run->is_live || run->progress.changed >= selection->since;
        selection->roles[i] = is_in_force(selection, i) && goes_on ? ROLE_ASKED : ROLE_UNUSED;
    }
    complete(selection, arena);
}

bool selection_ask_session(struct selection *selection, struct arena *arena, const char *session) {
    clear(selection);
    const struct stored_run *latest = NULL;
    for (size_t i = 0; i < selection->count; i++) {
        const struct stored_run *run = &selection->runs[i];
        if (run->session[0] && (!session || same_text(run->session, session)) &&
            (!latest || run->progress.changed > latest->progress.changed)) {
            latest = run;
        }
    }
    for (size_t i = 0; latest && i < selection->count; i++) {
        if (is_in_force(selection, i) && same_text(selection->runs[i].session, latest->session)) {
            selection->roles[i] = ROLE_ASKED;
        }
    }
    complete(selection, arena);
    return latest;
}

bool selection_ask_last_undo(struct selection *selection, struct arena *arena) {
    clear(selection);
    const struct stored_run *last = NULL;
    for (size_t i = selection->count; i-- > 0;) {
        const struct stored_run *run = &selection->runs[i];
        /* One that was killed belongs to the one that finished its work. */
        if (run->kind == RUN_UNDO && !selection->is_undone[i] &&
            (!last || (!(run->progress.flags & RUN_CLOSED) && word_in(run->id, last->targets)))) {
            selection->roles[i] = ROLE_ASKED;
            last = last ? last : run;
        }
    }
    complete(selection, arena);
    return last;
}

static int by_last_change(const void *one, const void *other, void *runs) {
    int64_t a = ((const struct stored_run *)runs)[*(const size_t *)one].progress.changed;
    int64_t b = ((const struct stored_run *)runs)[*(const size_t *)other].progress.changed;
    return (a < b) - (a > b);
}

size_t selection_by_recency(const struct selection *selection, struct arena *arena, size_t **ret_positions) {
    size_t count = 0;
    *ret_positions = arena_alloc(arena, selection->count * sizeof **ret_positions);
    for (size_t i = 0; i < selection->count; i++) {
        if (is_in_force(selection, i)) {
            (*ret_positions)[count++] = i;
        }
    }
    qsort_r(*ret_positions, count, sizeof **ret_positions, by_last_change, selection->runs);
    return count;
}

const char *selection_targets(const struct selection *selection, struct arena *arena) {
    struct text text = {0};
    for (size_t i = 0; i < selection->count; i++) {
        const struct stored_run *run = &selection->runs[i];
        enum run_role role = selection->roles[i];
        if (role != ROLE_UNUSED && role != ROLE_BYSTANDER) {
            text_addf(&text, "%s%s%s", text.length ? " " : "",
                      role == ROLE_ASKED && run->started >= selection->since ? "+" : "", run->id);
        }
    }
    const char *targets = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return targets;
}
