#include "supervisor/journal/read/changes.h"

#include <stdlib.h>

#include "supervisor/journal/read/kept.h"
#include "supervisor/journal/read/replay.h"
#include "supervisor/journal/read/survey.h"
#include "supervisor/journal/store/digest.h"

static const char *const WORDS[NET_KINDS] = {
    [NET_ADDED] = "added", [NET_MODIFIED] = "modified", [NET_REMOVED] = "removed", [NET_MOVED] = "moved"};

void history_load(struct history *history, const struct selection *selection) {
    history_init(history, selection);
    history_replay(history);
    history_survey(history, SURVEY_RESULTS);
}

bool filter_covers(const struct path_filter *filter, const struct file_node *node) {
    if (filter->count == 0) {
        return true;
    }
    struct arena arena = {0};
    const char *was = node->home ? slot_path(&arena, node->home, MOMENT_BEFORE) : "";
    const char *is = node->place ? slot_path(&arena, node->place, MOMENT_NOW) : "";
    bool covers = false;
    for (size_t i = 0; i < filter->count && !covers; i++) {
        covers = path_below(was, filter->paths[i]) || path_below(is, filter->paths[i]);
    }
    arena_free(&arena);
    return covers;
}

static bool is_only_refreshed(const struct file_node *node) {
    return node_change(node) == NET_MODIFIED &&
           digest_stages_the_same(node->old->before.digest, node->now->digest);
}

bool history_has_changes(const struct history *history, const struct path_filter *filter) {
    const struct file_node *node = history->nodes;
    while (node && !(node_change(node) && !is_only_refreshed(node) && filter_covers(filter, node))) {
        node = node->next;
    }
    return node;
}

struct change change_of(struct arena *arena, const struct file_node *node) {
    enum change_kind kind = node_change(node);
    return (struct change){.node = node,
                           .kind = kind,
                           .real = node->place ? slot_path(arena, node->place, MOMENT_NOW)
                                               : slot_path(arena, node->home, MOMENT_BEFORE),
                           .from = kind == NET_MOVED ? slot_path(arena, node->home, MOMENT_BEFORE) : NULL};
}

static int by_run_and_path(const void *one, const void *other) {
    const struct change *a = one;
    const struct change *b = other;
    if (a->node->run != b->node->run) {
        return a->node->run < b->node->run ? -1 : 1;
    }
    const unsigned char *x = (const unsigned char *)a->real;
    const unsigned char *y = (const unsigned char *)b->real;
    for (; *x && *x == *y; x++, y++) {
    }
    /* A slash comes before every other byte, and a removal before what takes its name. */
    int order = (*x == '/' ? 1 : *x ? *x + 1 : 0) - (*y == '/' ? 1 : *y ? *y + 1 : 0);
    return order ? order : (b->kind == NET_REMOVED) - (a->kind == NET_REMOVED);
}

size_t changes_list(struct history *history, const struct path_filter *filter, struct change **ret_changes) {
    size_t count = 0;
    for (const struct file_node *node = history->nodes; node; node = node->next) {
        count += node_change(node) != NET_NOTHING;
    }
    struct change *changes = *ret_changes = arena_alloc(&history->arena, count * sizeof *changes);
    count = 0;
    for (const struct file_node *node = history->nodes; node; node = node->next) {
        if (node_change(node) && filter_covers(filter, node)) {
            changes[count++] = change_of(&history->arena, node);
        }
    }
    qsort(changes, count, sizeof *changes, by_run_and_path);
    return count;
}

bool node_is_unkept(const struct history *history, const struct file_node *node) {
    if (!node->home || S_ISDIR(node->old->before.mode) || (node->place && !node_has_new_content(node))) {
        return false;
    }
    if (!node->old->was_written && node_other_name(node)) {
        return false;
    }
    if (!S_ISREG(node->old->before.mode)) {
        return S_ISLNK(node->old->before.mode) && !node->old->link_text;
    }
    struct arena arena = {0};
    bool is_kept = node->old->before.size == 0 || kept_content(history, &arena, node);
    arena_free(&arena);
    return !is_kept && (!node->place || node->is_modified);
}

const char *change_word(enum change_kind kind) {
    return WORDS[kind];
}

bool change_is_counted(const struct file_node *node) {
    enum change_kind kind = node_change(node);
    return !node_is_folder(node) || node->slots.count == 0 || kind == NET_MOVED || kind == NET_MODIFIED;
}

void counts_add(struct change_counts *counts, const struct file_node *node) {
    counts->of[node_change(node)] += change_is_counted(node);
}

bool counts_describe(struct text *text, const struct change_counts *counts, const char *const *words) {
    size_t start = text->length;
    for (enum change_kind kind = NET_ADDED; kind < NET_KINDS; kind++) {
        if (counts->of[kind]) {
            text_addf(text, "%s%zu %s", text->length > start ? ", " : "", counts->of[kind],
                      (words ? words : WORDS)[kind]);
        }
    }
    return text->length > start;
}

bool history_describe(struct text *text, const struct history *history) {
    struct change_counts counts = {0};
    for (const struct file_node *node = history->nodes; node; node = node->next) {
        counts_add(&counts, node);
    }
    return counts_describe(text, &counts, NULL);
}
