#include "supervisor/journal/show/summary.h"

#include <string.h>

#include "supervisor/journal/read/changes.h"
#include "supervisor/journal/store/retention.h"

static const char *describe(struct arena *arena, const struct selection *selection) {
    struct history history;
    struct text text = {0};
    history_load(&history, selection);
    const char *line =
        history_has_changes(&history, &(struct path_filter){0}) && history_describe(&text, &history)
            ? arena_strdup(arena, text.data)
            : NULL;
    text_free(&text);
    history_free(&history);
    return line;
}

const char *summary_of_run(struct run_finder *finder, struct arena *arena, const char *journal_dir,
                           const char *id) {
    if (!finder->has_listed) {
        finder->has_listed = true;
        store_list_all(&finder->runs, arena, journal_dir, NULL);
    }
    for (size_t i = finder->runs.count; i-- > 0;) {
        struct stored_run *run = &finder->runs.items[i];
        if (strcmp(run->id, id) == 0) {
            return describe(arena, &(struct selection){.project = run->project,
                                                       .runs = run,
                                                       .count = 1,
                                                       .is_undone = &(bool){false},
                                                       .roles = &(enum run_role){ROLE_ASKED}});
        }
    }
    return NULL;
}

void summary_report_session(const struct places *places, const char *session) {
    struct arena arena = {0};
    struct selection selection;
    const char *line = NULL;
    if (selection_load(&selection, &arena, store_project_folder(&arena, places), places->project) == 0 &&
        selection_ask_session(&selection, &arena, session) && (line = describe(&arena, &selection))) {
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
