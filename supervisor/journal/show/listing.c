#include "supervisor/journal/show/listing.h"

#include <stdio.h>
#include <string.h>

#include "policy/base/json.h"
#include "policy/decide/files/guard_relief.h"
#include "supervisor/terminal/style.h"

enum {
    COMMAND_WIDTH = 160,
    NS_PER_MS = 1000 * 1000,
    /* A folder is folded from this many changes on: if it came or went as a whole, and otherwise. */
    FOLD_WHOLE = 10,
    FOLD_MIXED = 30,
};

static const char *const STYLES[NET_KINDS] = {[NET_ADDED] = STYLE_GREEN,
                                              [NET_MODIFIED] = STYLE_YELLOW,
                                              [NET_REMOVED] = STYLE_RED,
                                              [NET_MOVED] = STYLE_CYAN};

const char *listing_name(struct arena *arena, const char *project, const char *real) {
    const char *below = path_below(real, project);
    struct text text = {0};
    text_add_visible(&text, !below ? real : below[0] ? below : ".");
    const char *name = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return name;
}

void listing_print_run(const struct stored_run *run, const char *note) {
    struct arena arena = {0};
    struct text text = {0};
    text_add_visible(&text, run->id);
    style_print(STYLE_BOLD, "run ", text_string(&text), "");
    text_clear(&text);
    style_add_clipped(&text, run->command, COMMAND_WIDTH);
    printf("  %s  $ %s", style_time(&arena, run->started / NS_PER_MS, true), text_string(&text));
    style_print(STYLE_DIM, "  (", note, ")");
    putchar('\n');
    text_free(&text);
    arena_free(&arena);
}

/* git's config is guarded too, but whatever in it could run a program has been asked about. */
static bool runs_later(const struct listing *listing, const struct change *change) {
    const struct guard *guard =
        listing->guards && change->kind != NET_REMOVED && !node_is_folder(change->node)
            ? guards_find(listing->guards, change->real, ACCESS_WRITE)
            : NULL;
    return guard && (guard_is_on_project_code(guard) || guard->kind == GUARD_START_UP) &&
           !ends_with(change->real, ".sample");
}

static void print_word(const struct listing *listing, enum change_kind kind) {
    char word[16];
    snprintf(word, sizeof word, "%-11s",
             !kind            ? "changed"
             : listing->words ? listing->words[kind]
                              : change_word(kind));
    style_print(STYLES[kind], "  ", word, "");
}

static void print_change(const struct listing *listing, const struct change *change) {
    struct arena arena = {0};
    const struct file_node *node = change->node;
    const char *project = listing->history->selection->project;
    const char *slash = node_is_folder(node) ? "/" : "";
    print_word(listing, change->kind);
    if (change->from) {
        printf("%s%s -> ", listing_name(&arena, project, change->from), slash);
    }
    printf("%s%s", listing_name(&arena, project, change->real), slash);
    mode_t old = node->old->before.mode;
    if (node->home && node->place && old != node->now->after.mode &&
        !((old ^ node->now->after.mode) & S_IFMT)) {
        style_print(STYLE_DIM, "  (",
                    arena_printf(&arena, "mode %o -> %o", old & ALLPERMS, node->now->after.mode & ALLPERMS),
                    ")");
    } else if (change->from && node->is_modified) {
        style_print(STYLE_DIM, "  (", "and modified", ")");
    }
    style_print(STYLE_BOLD, "  [", runs_later(listing, change) ? "runs later, outside the sandbox" : "", "]");
    style_print(STYLE_RED, "  [",
                node_is_unkept(listing->history, node)
                    ? "not kept: too large to copy, or unreadable; cannot be undone"
                    : "",
                "]");
    putchar('\n');
    if (listing->print_details) {
        listing->print_details(listing, change);
    }
    arena_free(&arena);
}

/* Changes from `first` on that are at or below one folder. */
struct group {
    const struct change *first;
    size_t count;
    const char *folder;
};

/* What must not be overlooked gets a line even in a folded folder. */
static void print_folded(const struct listing *listing, struct group group, enum change_kind whole) {
    struct arena arena = {0};
    struct text text = {0};
    struct change_counts counts = {0};
    size_t unkept = 0;
    for (size_t i = 0; i < group.count; i++) {
        counts_add(&counts, group.first[i].node);
        unkept += node_is_unkept(listing->history, group.first[i].node);
    }
    counts_describe(&text, &counts, listing->count_words);
    if (unkept >= FOLD_WHOLE) {
        text_addf(&text, "; %zu not kept, which cannot be undone", unkept);
    }
    print_word(listing, whole);
    printf("%s/", listing_name(&arena, listing->history->selection->project, group.folder));
    style_print(STYLE_DIM, "  (", text_string(&text), ")");
    putchar('\n');
    for (const struct change *change = group.first; change < group.first + group.count; change++) {
        if (runs_later(listing, change) ||
            (unkept && unkept < FOLD_WHOLE && node_is_unkept(listing->history, change->node))) {
            print_change(listing, change);
        }
    }
    text_free(&text);
    arena_free(&arena);
}

static bool is_asked_for(const struct listing *listing, const char *folder) {
    for (size_t i = 0; i < listing->filter->count; i++) {
        if (path_below(listing->filter->paths[i], folder)) {
            return true;
        }
    }
    return false;
}

/* The entry of the group's folder that a change is at or below. */
static struct group subgroup_at(struct arena *arena, struct group group, const struct change *first) {
    const char *below = path_below(first->real, group.folder);
    struct group sub = {
        first, 1, arena_strndup(arena, first->real, (size_t)(below - first->real) + strcspn(below, "/"))};
    while (below[0] && first + sub.count < group.first + group.count &&
           path_below(first[sub.count].real, sub.folder)) {
        sub.count++;
    }
    return sub;
}

/* Returns whether it has. */
static bool fold(const struct listing *listing, struct group group) {
    const struct change *first = group.first;
    const struct change *last = first + group.count - 1;
    if (strcmp(last->real, group.folder) == 0 ||
        path_below(listing->history->selection->project, group.folder) ||
        is_asked_for(listing, group.folder)) {
        return false;
    }
    bool is_whole = strcmp(first->real, group.folder) == 0 && first->kind != NET_MODIFIED;
    /* Of a chain of folders, the last is named. */
    struct arena arena = {0};
    bool is_chain = !is_whole && subgroup_at(&arena, group, first).count == group.count;
    arena_free(&arena);
    bool is_large =
        group.count >= (is_whole ? FOLD_WHOLE : FOLD_MIXED) && !is_chain && !listing->print_details;
    if ((is_large && !(is_whole && first->from)) || ends_with(group.folder, "/.git")) {
        print_folded(listing, group, is_whole && !first->from ? first->kind : NET_NOTHING);
        return true;
    }
    return false;
}

static void print_group(const struct listing *listing, struct group group) {
    struct arena arena = {0};
    for (const struct change *change = group.first; change < group.first + group.count;) {
        const struct group sub = subgroup_at(&arena, group, change);
        if (strcmp(change->real, group.folder) == 0) {
            /* A folder that came or went is plain to see from its files. */
            if (change + 1 == group.first + group.count || change->from || change->kind == NET_MODIFIED ||
                change[1].kind != change->kind) {
                print_change(listing, change);
            }
        } else if (!fold(listing, sub)) {
            print_group(listing, sub);
        }
        change += sub.count;
        arena_reset(&arena);
    }
    arena_free(&arena);
}

void listing_print(const struct listing *listing) {
    const struct change *end = listing->changes + listing->count;
    for (const struct change *first = listing->changes; first < end;) {
        const struct stored_run *run = first->node->run;
        struct group group = {first, 0, "/"};
        while (first + group.count < end && first[group.count].node->run == run) {
            group.count++;
        }
        fputs(first == listing->changes ? "" : "\n", stdout);
        if (run) {
            listing_print_run(run, run->is_live                       ? "still running"
                                   : run->progress.flags & RUN_CLOSED ? ""
                                                                      : "killed");
        } else {
            style_print(STYLE_BOLD, "", "not by these runs", "\n");
        }
        print_group(listing, group);
        first += group.count;
    }
}

static const char *type_name(mode_t mode) {
    return S_ISREG(mode) ? "file" : S_ISDIR(mode) ? "folder" : S_ISLNK(mode) ? "symlink" : "other";
}

static void add_if(cJSON *json, const char *key, bool holds) {
    if (holds) {
        cJSON_AddTrueToObject(json, key);
    }
}

void listing_print_json(const struct listing *listing) {
    for (const struct change *change = listing->changes; change < listing->changes + listing->count;
         change++) {
        const struct file_node *node = change->node;
        cJSON *json = cJSON_CreateObject();
        json_add_text(json, "run", node->run ? node->run->id : "");
        json_add_text(json, "path", change->real);
        json_add_text(json, "change", change_word(change->kind));
        json_add_text(json, "type", type_name(node->place ? node->now->after.mode : node->old->before.mode));
        json_add_text(json, "from", change->from);
        json_add_text(json, "command", node->run ? node->run->command : NULL);
        add_if(json, "modified", change->from && node->is_modified);
        add_if(json, "runs_later", runs_later(listing, change));
        add_if(json, "not_kept", node_is_unkept(listing->history, node));
        char *text = cJSON_PrintUnformatted(json);
        style_print_json(text ? text : "");
        cJSON_free(text);
        cJSON_Delete(json);
    }
}
