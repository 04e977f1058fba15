#include "supervisor/journal/show/summary.h"

#include <string.h>

#include "supervisor/journal/read/changes.h"
#include "supervisor/journal/show/listing.h"
#include "supervisor/journal/store/retention.h"

enum { NAMED_FILES = 5 };

/* Among many changes, those in one folder of the project get that folder's name. */
static void add_names(struct text *text, struct history *history) {
    struct arena *arena = &history->arena;
    struct change *changes = NULL;
    const size_t count = changes_list(history, &(struct path_filter){0}, &changes);
    struct table named = {0};
    for (size_t i = 0; i < count && named.count <= NAMED_FILES; i++) {
        const char *name = listing_name(arena, history->selection->project, changes[i].real);
        const size_t first = strcspn(name, "/");
        if (count > NAMED_FILES && first > 0 && name[first]) {
            name = arena_strndup(arena, name, first + 1);
        } else if (node_is_folder(changes[i].node)) {
            name = arena_printf(arena, "%s/", name);
        }
        if (table_add(&named, arena, name)) {
            text_addf(text, "%s %s", named.count == 1 ? ":" : ",", named.count > NAMED_FILES ? "…" : name);
        }
    }
}

static const char *describe(struct arena *arena, const struct selection *selection, bool with_names) {
    struct history history;
    struct text text = {0};
    history_load(&history, selection);
    const bool has_changes =
        history_has_changes(&history, &(struct path_filter){0}) && history_describe(&text, &history);
    if (has_changes && with_names) {
        add_names(&text, &history);
    }
    const char *line = has_changes ? arena_strdup(arena, text.data) : NULL;
    text_free(&text);
    history_free(&history);
    return line;
}

const char *summary_of_run(struct run_finder *finder, struct arena *arena, const char *journal_dir,
                           const char *id) {
    if (!finder->has_listed) {
        finder->has_listed = true;
        struct stored_runs runs = {0};
        store_list_all(&runs, arena, journal_dir, NULL);
        for (size_t i = 0; i < runs.count; i++) {
            table_put(&finder->runs, arena, runs.items[i].id)->value = &runs.items[i];
        }
    }
    const struct table_entry *found = table_find(&finder->runs, id);
    struct stored_run *run = found ? found->value : NULL;
    return run ? describe(arena,
                          &(struct selection){.project = run->project,
                                              .runs = run,
                                              .count = 1,
                                              .is_undone = &(bool){false},
                                              .roles = &(enum run_role){ROLE_ASKED}},
                          true)
               : NULL;
}

const char *summary_of_session(const struct run_finder *finder, struct arena *arena, const char *id) {
    const struct table_entry *found = table_find(&finder->runs, id);
    const struct stored_run *run = found ? found->value : NULL;
    struct arena scratch = {0};
    struct selection selection;
    const char *line = NULL;
    if (run && selection_load(&selection, &scratch, path_parent(&scratch, run->folder), run->project) == 0 &&
        selection_ask_session(&selection, &scratch, run->session)) {
        line = describe(arena, &selection, true);
    }
    arena_free(&scratch);
    return line;
}

void summary_report_session(const struct places *places, const char *session) {
    struct arena arena = {0};
    struct selection selection;
    const char *line = NULL;
    if (selection_load(&selection, &arena, store_project_folder(&arena, places), places->project) == 0 &&
        selection_ask_session(&selection, &arena, session) && (line = describe(&arena, &selection, false))) {
        report("this session's changes: %s; see `permwrap changes --session`, or `permwrap undo --session`",
               line);
    }
    arena_free(&arena);
}

static const char *size_text(struct arena *arena, uint64_t bytes) {
    const double mebibytes = (double)bytes / (1 << 20);
    return mebibytes < 1024 ? arena_printf(arena, "%.1f MiB", mebibytes)
                            : arena_printf(arena, "%.1f GiB", mebibytes / 1024);
}

const char *summary_of_store(struct arena *arena, const struct places *places,
                             const struct undo_settings *settings) {
    const struct store_usage usage = retention_apply(places->journal_dir, settings);
    return arena_printf(arena, "%s%s of %s used by %zu run%s, kept for up to %ld days in %s",
                        settings->enabled ? "" : "switched off; ", size_text(arena, usage.bytes),
                        size_text(arena, (uint64_t)settings->max_bytes), usage.runs,
                        usage.runs == 1 ? "" : "s", settings->max_days, places->journal_dir);
}
