#include "supervisor/audit/suggest/suggest.h"

#include <stdlib.h>
#include <string.h>

#include "policy/base/json.h"
#include "policy/base/path.h"
#include "policy/base/table.h"
#include "policy/decide/offer.h"
#include "policy/knowledge/guards/guards.h"
#include "policy/knowledge/needs.h"
#include "policy/rules/wildcard.h"
#include "supervisor/audit/show/label.h"
#include "supervisor/audit/show/terminal.h"
#include "supervisor/terminal/style.h"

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
    unsigned access;
} TARGETS[] = {
    {"bash", "bash", ACCESS_EXEC},
    {"external_directory_read", EXTERNAL_SURFACE, ACCESS_READ},
    {"external_directory_write", EXTERNAL_SURFACE, ACCESS_WRITE},
    {"path_read", PATH_SURFACE, ACCESS_READ},
    {"path_write", PATH_SURFACE, ACCESS_WRITE},
    {"network", "network", ACCESS_CONNECT},
};

static bool is_about_files(const struct target *target) {
    return target->access & (ACCESS_READ | ACCESS_WRITE);
}

struct suggester {
    struct arena arena;
    struct judge judge;
    struct guards *guards;
    struct table needs; /* the known needs that were asked about */
    /* Each value asked about, pointing to its exclusion. */
    struct table asked[COUNT(TARGETS)];
    size_t notes;
};

static enum exclusion find_exclusion(const struct suggester *suggester, const struct target *target,
                                     const struct log_entry *entry, const char *value) {
    enum origin origin = origin_from_name(json_text(entry->json, "origin"));
    if (is_about_files(target) && value[0] != '/') {
        return RELATIVE;
    }
    if (origin == ORIGIN_GUARD ||
        (is_about_files(target) && guards_find(suggester->guards, value, target->access))) {
        return GUARDED;
    }
    if (entry->answer == LOGGED_REFUSED_BY_USER) {
        return REFUSED;
    }
    if (!value[0] || strpbrk(value, "*?") || (is_about_files(target) && strstr(value, "\\x")) ||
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
        if (strcmp(surface, target->surface) != 0 || (is_about_files(target) && target->access != access)) {
            continue;
        }
        const struct need *need =
            is_about_files(target) ? need_of_path(&suggester->arena, policy_places(suggester->judge.policy),
                                                  value, access | ACCESS_CONNECT)
                                   : NULL;
        if (need) {
            table_add(&suggester->needs, &suggester->arena, need->name);
            return;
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
        style_add_clipped(&value, ask->key, NOTE_WIDTH);
        report("no %s rule for %s: %s", target->key, text_string(&value), EXCLUSIONS[exclusion_of(ask)]);
        text_free(&value);
    }
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* What one target's rules are made from. */
struct survey {
    struct decision *refused;
    size_t refused_count;
    struct table folders; /* those above the paths that were asked about */
};

static struct decision ask_about(const struct target *target, const char *value) {
    /* Without a pattern, a `path` ask would pass for the default's, which is about folders and not names. */
    const char *pattern = surface_kind(target->surface) == KIND_PATH ? value : NULL;
    return (struct decision){ACTION_ASK, target->access, target->surface, value, .pattern = pattern};
}

static struct survey take_survey(struct arena *arena, const struct target *target,
                                 const struct table *asked) {
    struct survey survey = {0};
    for (const struct table_entry *ask = asked->slots; ask && ask < asked->slots + asked->capacity; ask++) {
        if (ask->key && exclusion_of(ask) == REFUSED) {
            ARENA_PUSH(arena, survey.refused, survey.refused_count, ask_about(target, ask->key));
        }
        for (const char *path = ask->key;
             path && path[0] == '/' && table_add(&survey.folders, arena, path = path_parent(arena, path));) {
        }
    }
    return survey;
}

/* The pattern of an ask's unit, or NULL if that is the value alone or would cover something that was refused.
 */
static const char *unit_pattern(struct suggester *suggester, const struct target *target,
                                const struct survey *survey, const char *value) {
    struct arena scratch = {0};
    struct judge judge = suggester->judge;
    judge.arena = &scratch;
    struct decision ask = ask_about(target, value);
    /* It was a folder, though it may be gone by now. */
    ask.change = table_find(&survey->folders, value) ? CHANGE_NEW_FOLDER : CHANGE_ANY;
    const struct grant grant = unit_of(&judge, &ask).grant;
    bool fits = !grant.exact;
    for (size_t i = 0; fits && i < survey->refused_count; i++) {
        fits = !grant_covers(&grant, &survey->refused[i]);
    }
    const char *pattern = fits ? arena_strdup(&suggester->arena, grant.pattern) : NULL;
    arena_free(&scratch);
    return pattern;
}

/* Whether the rule for a folder above already covers this pattern. */
static bool is_nested(struct arena *arena, const struct table *patterns, const char *pattern) {
    const char *folder = ends_with(pattern, "/*") ? path_parent(arena, pattern) : pattern;
    while (folder[0] == '/' && folder[1]) {
        folder = path_parent(arena, folder);
        if (table_find(patterns, arena_printf(arena, "%s/*", folder))) {
            return true;
        }
    }
    return false;
}

static void add_rules(struct suggester *suggester, size_t index, cJSON *append) {
    const struct target *target = &TARGETS[index];
    const struct table *asked = &suggester->asked[index];
    struct arena *arena = &suggester->arena;
    const struct survey survey = take_survey(arena, target, asked);
    struct table patterns = {0};
    for (const struct table_entry *ask = asked->slots; ask && ask < asked->slots + asked->capacity; ask++) {
        if (!ask->key) {
            continue;
        }
        /* A unit's rule also answers a typed glob in it. */
        const char *pattern =
            exclusion_of(ask) <= INEXACT ? unit_pattern(suggester, target, &survey, ask->key) : NULL;
        if (pattern || exclusion_of(ask) == NONE) {
            table_add(&patterns, arena, pattern ? pattern : ask->key);
        } else {
            note_left_out(suggester, target, ask);
        }
        /* A folder that was itself made or removed is not among what it holds. */
        if (pattern && target->access == ACCESS_WRITE && !wildcard_match(pattern, ask->key)) {
            table_add(&patterns, arena, ask->key);
        }
    }
    const char **sorted = NULL;
    size_t count = 0;
    for (size_t i = 0; i < patterns.capacity; i++) {
        const char *pattern = patterns.slots[i].key;
        if (pattern && !(is_about_files(target) && is_nested(arena, &patterns, pattern))) {
            ARENA_PUSH(arena, sorted, count, pattern);
        }
    }
    if (count > 0) {
        qsort(sorted, count, sizeof *sorted, by_text);
        cJSON *rules = cJSON_AddObjectToObject(append, target->key);
        for (size_t i = 0; i < count; i++) {
            cJSON_AddStringToObject(rules, sorted[i], "allow");
        }
    }
}

void suggest_print(struct log_query *query, const struct policy *policy) {
    struct suggester suggester = {.judge = {.policy = policy, .lookups = &DISK_LOOKUPS},
                                  .guards = policy_guards(policy)};
    query_walk(query, add_entry, &suggester);
    cJSON *config = cJSON_CreateObject();
    cJSON *append = cJSON_AddObjectToObject(config, "append");
    for (size_t i = 0; i < COUNT(TARGETS); i++) {
        add_rules(&suggester, i, append);
    }
    for (const struct need *need = NEEDS; need->name; need++) {
        if (table_find(&suggester.needs, need->name)) {
            report("to let commands %s, run: permwrap policy allow need %s", need->purpose, need->name);
        }
    }
    if (suggester.notes > MAX_NOTES) {
        report("and no rule for %zu more; permwrap audit --action ask lists every ask",
               suggester.notes - MAX_NOTES);
    } else if (suggester.notes == 0 && suggester.needs.count == 0 && !cJSON_GetArraySize(append)) {
        report("these runs asked nothing that a rule could answer, so there is nothing to suggest");
    }
    char *text = cJSON_Print(config);
    style_print_json(text ? text : "");
    cJSON_free(text);
    cJSON_Delete(config);
    arena_free(&suggester.arena);
}
