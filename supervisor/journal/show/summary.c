#include "supervisor/journal/show/summary.h"

#include <string.h>

#include "supervisor/journal/read/changes.h"
#include "supervisor/journal/show/listing.h"
#include "supervisor/journal/store/retention.h"

enum { NAMED_FILES = 4 };

/* How a history is put into one line. */
struct wording {
    const char *home; /* is shown as ~ */
    bool has_names;
    bool is_undone;
};

/* What git keeps for itself. A hook is not among that, since it is the user's to read. */
static bool is_gits_own(const char *project, const char *real) {
    const char *below = path_below(real, project);
    const char *inside = below ? strstr(below - 1, "/.git/") : NULL;
    return below &&
           (inside ? !strstr(inside, "/hooks/") || ends_with(real, ".sample") : ends_with(real, "/.git"));
}

/*
 * Among many changes, one stands for its folder, which in the project is the topmost. A bare repository
 * always stands for its files.
 */
static const char *name_of(struct arena *arena, const char *project, const struct change *change,
                           const char *home, bool is_among_many) {
    const char *in_home = home && !path_below(change->real, project) ? path_below(change->real, home) : NULL;
    const char *real = in_home ? arena_printf(arena, "~/%s", in_home) : change->real;
    const char *name = arena_printf(arena, "%s%s", listing_name(arena, project, real),
                                    node_is_folder(change->node) ? "/" : "");
    const char *end = NULL;
    if (strstr(name, ".git/hooks/")) {
        return name;
    }
    if (strstr(name, ".git/")) {
        end = strchr(strstr(name, ".git/"), '/');
    } else if (is_among_many) {
        end = path_below(change->real, project) ? strchr(name, '/') : strrchr(name, '/');
    }
    return end ? arena_strndup(arena, name, (size_t)(end + 1 - name)) : name;
}

static bool is_in_named_folder(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (ends_with(names[i], "/") ? starts_with(name, names[i]) : same_text(name, names[i])) {
            return true;
        }
    }
    return false;
}

static void add_names(struct text *text, struct history *history, const char *home, enum change_kind kind,
                      bool are_many) {
    const char *project = history->selection->project;
    const char *names[NAMED_FILES + 1];
    size_t named = 0;
    struct change *changes = NULL;
    const size_t count = changes_list(history, &(struct path_filter){0}, &changes);
    for (const struct change *change = changes; change < changes + count && named < COUNT(names); change++) {
        if (change->kind != kind || !change_is_counted(change->node) || is_gits_own(project, change->real)) {
            continue;
        }
        const char *name = name_of(&history->arena, project, change, home, are_many);
        if (!is_in_named_folder(name, names, named)) {
            text_addf(text, "%s %s", named ? "," : ":", named < NAMED_FILES ? name : "…");
            names[named++] = name;
        }
    }
}

/* A commit changes a dozen of git's files, which would hide the one that was edited. */
static void add_changes(struct text *text, struct history *history, struct wording wording) {
    struct change_counts counts = {0};
    struct arena scratch = {0};
    bool has_gits = false;
    for (const struct file_node *node = history->nodes; node; node = node->next) {
        if (node_change(node) && is_gits_own(history->selection->project, change_of(&scratch, node).real)) {
            has_gits = true;
        } else if (node_change(node)) {
            counts_add(&counts, node);
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    if (!wording.has_names) {
        counts_describe(text, &counts, NULL);
    }
    for (enum change_kind kind = NET_ADDED; wording.has_names && kind < NET_KINDS; kind++) {
        if (counts.of[kind] > 0) {
            text_addf(text, "%s%zu %s", text->length ? "; " : "", counts.of[kind], change_word(kind));
            add_names(text, history, wording.home, kind, counts.of[kind] > NAMED_FILES);
        }
    }
    if (has_gits) {
        text_add(text, !text->length       ? "only git's own files"
                       : wording.has_names ? "; git's own files"
                                           : ", and git's own files");
    }
    text_add(text, wording.is_undone && text->length ? "  (undone)" : "");
}

static const char *describe(struct arena *arena, const struct selection *selection, struct wording wording) {
    struct history history;
    struct text text = {0};
    history_load(&history, selection);
    if (history_has_changes(&history, &(struct path_filter){0})) {
        add_changes(&text, &history, wording);
    }
    const char *line = text.length ? arena_strdup(arena, text.data) : NULL;
    text_free(&text);
    history_free(&history);
    return line;
}

/* The runs of the project that a run belongs to, or NULL. */
static struct selection *project_of(struct run_finder *finder, struct arena *arena, const char *id) {
    if (!finder->has_listed) {
        finder->has_listed = true;
        struct stored_runs runs = {0};
        store_list_all(&runs, arena, finder->places->journal_dir, NULL);
        for (size_t i = 0; i < runs.count; i++) {
            table_put(&finder->runs, arena, runs.items[i].id)->value = &runs.items[i];
        }
    }
    const struct table_entry *found = table_find(&finder->runs, id);
    if (!found) {
        return NULL;
    }
    const struct stored_run *run = found->value;
    const char *folder = path_parent(arena, run->folder);
    struct table_entry *project = table_put(&finder->projects, arena, folder);
    if (!project->value) {
        struct selection *selection = arena_alloc(arena, sizeof *selection);
        project->value = selection_load(selection, arena, folder, run->project) == 0 ? selection : NULL;
    }
    return project->value;
}

const char *summary_of_run(struct run_finder *finder, struct arena *arena, const char *id) {
    struct selection *selection = project_of(finder, arena, id);
    const long position = selection ? selection_find(selection, id) : -1;
    if (position < 0) {
        return NULL;
    }
    selection_ask_original(selection, (size_t)position);
    return describe(arena, selection,
                    (struct wording){finder->places->home, true, selection->is_undone[position]});
}

const char *summary_of_session(struct run_finder *finder, struct arena *arena, const char *id) {
    struct selection *selection = project_of(finder, arena, id);
    const long position = selection ? selection_find(selection, id) : -1;
    return position >= 0 && selection_ask_session(selection, arena, selection->runs[position].session)
               ? describe(arena, selection, (struct wording){finder->places->home, .has_names = true})
               : NULL;
}

void summary_report_session(const struct places *places, const char *session) {
    struct arena arena = {0};
    struct selection selection;
    const char *line = NULL;
    if (selection_load(&selection, &arena, store_project_folder(&arena, places), places->project) == 0 &&
        selection_ask_session(&selection, &arena, session) &&
        (line = describe(&arena, &selection, (struct wording){0}))) {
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
