#include "supervisor/audit/suggest/suggest.h"

#include <stdlib.h>
#include <string.h>

#include "policy/base/json.h"
#include "policy/base/path.h"
#include "supervisor/audit/show/label.h"
#include "supervisor/audit/show/terminal.h"
#include "supervisor/audit/suggest/cover.h"

enum { MAX_NOTES = 20, NOTE_WIDTH = 200 };

enum exclusion { NONE, INEXACT, RELATIVE, ALWAYS_ASKS, GUARDED, REFUSED };

static const char *const EXCLUSIONS[] = {
    [INEXACT] = "no rule can name it exactly",
    [RELATIVE] = "its folder is not known",
    [ALWAYS_ASKS] = "it asks whatever the rules say, until `permwrap policy allow` approves it",
    [GUARDED] = "it is guarded",
    [REFUSED] = "you refused it",
};

static const struct target {
    const char *key;
    const char *surface;
    unsigned access; /* 0 unless it is about files */
    bool folders;    /* a rule may cover a folder; `path` asks are about names, so theirs may not */
} TARGETS[] = {
    {"bash", "bash", 0, false},
    {"external_directory_read", "external_directory", ACCESS_READ, true},
    {"external_directory_write", "external_directory", ACCESS_WRITE, true},
    {"path_read", "path", ACCESS_READ, false},
    {"path_write", "path", ACCESS_WRITE, false},
    {"network", "network", 0, false},
};

struct suggester {
    struct arena arena;
    struct guards *guards;
    /* Each value asked about, pointing to its exclusion. */
    struct table asked[COUNT(TARGETS)];
    size_t notes;
};

static enum exclusion find_exclusion(const struct suggester *suggester, const struct target *target,
                                     const struct log_entry *entry, const char *value) {
    enum origin origin = origin_from_name(json_text(entry->json, "origin"));
    if (target->access && value[0] != '/') {
        return RELATIVE;
    }
    if (origin == ORIGIN_GUARD || (target->access && guards_find(suggester->guards, value, target->access))) {
        return GUARDED;
    }
    if (entry->answer == LOGGED_REFUSED_BY_USER) {
        return REFUSED;
    }
    if (!value[0] || strpbrk(value, "*?") || (target->access && strstr(value, "\\x")) ||
        cJSON_GetObjectItemCaseSensitive(entry->json, "cut")) {
        return INEXACT;
    }
    const char *pattern = json_text(entry->json, "pattern");
    return pattern && pattern[0] == '<' && origin == ORIGIN_BUILTIN ? ALWAYS_ASKS : NONE;
}

static void add_entry(const struct log_entry *entry, void *context) {
    struct suggester *suggester = context;
    const char *surface = json_text(entry->json, "surface");
    /* Nobody was asked about a routine probe, and the program did without. */
    if (!entry_is_ask(entry) || !surface || entry->event == EVENT_PROMPT ||
        entry->answer == LOGGED_REFUSED_QUIETLY) {
        return;
    }
    const unsigned access = access_from_name(json_text(entry->json, "access"));
    const char *judged = json_text(entry->json, "judged");
    const char *value = judged ? judged : entry->value;
    for (size_t i = 0; i < COUNT(TARGETS); i++) {
        const struct target *target = &TARGETS[i];
        if (strcmp(surface, target->surface) != 0 || (target->access && target->access != access)) {
            continue;
        }
        struct table_entry *slot = table_put(&suggester->asked[i], &suggester->arena, value);
        enum exclusion *kept = slot->value =
            slot->value ? slot->value : arena_alloc(&suggester->arena, sizeof *kept);
        const enum exclusion exclusion = find_exclusion(suggester, target, entry, value);
        /* An earlier refusal by the user is kept until a later record shows an approval. */
        if (exclusion != NONE || !entry_is_refusal(entry)) {
            *kept = exclusion;
        }
    }
}

static enum exclusion exclusion_of(const struct table_entry *ask) {
    return *(const enum exclusion *)ask->value;
}

static void note_left_out(struct suggester *suggester, const struct target *target,
                          const struct table_entry *ask) {
    if (suggester->notes++ < MAX_NOTES) {
        struct text value = {0};
        label_add_clipped(&value, ask->key, NOTE_WIDTH);
        report("no %s rule for %s: %s", target->key, text_string(&value), EXCLUSIONS[exclusion_of(ask)]);
        text_free(&value);
    }
}

struct limits {
    struct guards *guards;
    const struct target *target;
    const struct table *excluded; /* the folders above what is guarded or was refused */
};

static bool may_cover(const char *folder, const void *context) {
    const struct limits *limits = context;
    const struct places *places = guards_places(limits->guards);
    return strchr(folder + 1, '/') && !path_below(places->home, folder) &&
           !path_below(places->project, folder) && !table_find(limits->excluded, folder) &&
           !guards_lie_below(limits->guards, folder, limits->target->access);
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void sort_asks(struct arena *arena, const struct table *asked, struct table *used,
                      struct table *excluded) {
    for (size_t i = 0; i < asked->capacity; i++) {
        const struct table_entry *ask = &asked->slots[i];
        if (ask->key && exclusion_of(ask) == NONE) {
            table_add(used, arena, ask->key);
        } else if (ask->key && exclusion_of(ask) >= GUARDED) {
            for (const char *path = ask->key; path[0] == '/' && table_add(excluded, arena, path);) {
                path = path_parent(arena, path);
            }
        }
    }
}

static void add_rules(struct suggester *suggester, size_t index, cJSON *append) {
    const struct target *target = &TARGETS[index];
    const struct table *asked = &suggester->asked[index];
    struct arena *arena = &suggester->arena;
    struct table used = {0};
    struct table excluded = {0};
    sort_asks(arena, asked, &used, &excluded);
    struct cover cover = target->folders ? cover_new(arena, &used) : (struct cover){0};
    const struct limits limits = {suggester->guards, target, &excluded};
    const char **patterns = arena_alloc(arena, asked->count * sizeof *patterns);
    size_t count = 0;
    for (const struct table_entry *ask = asked->slots; ask && ask < asked->slots + asked->capacity; ask++) {
        if (!ask->key) {
            continue;
        }
        /* A folder's rule also answers a typed glob in it. */
        const bool coverable = target->folders && exclusion_of(ask) <= INEXACT;
        const char *folder = coverable ? cover_folder(&cover, ask->key, may_cover, &limits) : NULL;
        if (folder || exclusion_of(ask) == NONE) {
            patterns[count++] = folder ? arena_printf(arena, "%s/*", folder) : ask->key;
        } else {
            note_left_out(suggester, target, ask);
        }
    }
    if (count == 0) {
        return;
    }
    qsort(patterns, count, sizeof *patterns, by_text);
    cJSON *rules = cJSON_AddObjectToObject(append, target->key);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(patterns[i], patterns[i - 1]) != 0) {
            cJSON_AddStringToObject(rules, patterns[i], "allow");
        }
    }
}

void suggest_print(struct log_query *query, struct guards *guards) {
    struct suggester suggester = {.guards = guards};
    query_walk(query, add_entry, &suggester);
    cJSON *config = cJSON_CreateObject();
    cJSON *append = cJSON_AddObjectToObject(config, "append");
    for (size_t i = 0; i < COUNT(TARGETS); i++) {
        add_rules(&suggester, i, append);
    }
    if (suggester.notes > MAX_NOTES) {
        report("and no rule for %zu more; permwrap audit --action ask lists every ask",
               suggester.notes - MAX_NOTES);
    } else if (suggester.notes == 0 && !cJSON_GetArraySize(append)) {
        report("these runs asked nothing, so there is nothing to suggest");
    }
    char *text = cJSON_Print(config);
    terminal_print_json_text(text ? text : "");
    cJSON_free(text);
    cJSON_Delete(config);
    arena_free(&suggester.arena);
}
