/* OpenCode's `permission` has our wildcards and our order, but some other surfaces. */
#include <string.h>

#include "policy/advice/import.h"
#include "policy/base/text.h"
#include "policy/config/validate.h"

static const struct equivalent {
    const char *theirs;
    const char *ours;
    const char *for_processes; /* rules that single out files go here too */
    bool other_values;         /* its patterns are matched against something else than ours are */
} EQUIVALENTS[] = {
    {"*", "*", "", true},
    {"bash", "bash", "", false},
    {"read", "read", "path_read", false},
    {"edit", "edit write", "path_write", false},
    {"list", "ls", "", false},
    {"glob", "find", "", true},
    {"grep", "grep", "", true},
    {"task", "task", "", true},
    {"skill", "skill", "", false},
    {"external_directory", "external_directory", "", false},
};

/* A key and its value, in the files merged as OpenCode does: a key keeps its first place and takes its last
 * value. */
struct member {
    const char *key;
    const cJSON *value;
    const struct document *document;
    struct members *members; /* if the value is an object */
};

struct members {
    struct member **items;
    size_t count;
    struct table by_key;
};

static void merge(struct arena *arena, struct members *members, const struct document *document,
                  const char *key, const cJSON *value) {
    struct table_entry *known = table_put(&members->by_key, arena, key);
    if (!known->value) {
        known->value = arena_alloc(arena, sizeof(struct member));
        ARENA_PUSH(arena, members->items, members->count, known->value);
    }
    struct member *member = known->value;
    struct members *inner = cJSON_IsObject(value) ? member->members : NULL;
    if (cJSON_IsObject(value) && !inner) {
        inner = arena_alloc(arena, sizeof *inner);
    }
    *member = (struct member){key, value, document, inner};
    for (const cJSON *item = inner ? value->child : NULL; item; item = item->next) {
        merge(arena, inner, document, item->string, item);
    }
}

static int strictness(const char *action) {
    return same_text(action, "deny") ? 2 : same_text(action, "ask");
}

/* `overriding` is the action of a "*" that comes later, or NULL. Returns what there is to say, or NULL. */
static const char *add_rule(struct import *import, const struct equivalent *surface, const char *pattern,
                            const cJSON *item, const char *overriding) {
    const char *action = cJSON_GetStringValue(item);
    bool catch_all = strcmp(pattern, "*") == 0;
    if (!validate_action(item) || validate_pattern(pattern)) {
        return "not imported: it is not a valid rule";
    }
    if (surface->other_values && !catch_all) {
        return "no equivalent: only \"*\" means the same here";
    }
    if (strictness(overriding) > strictness(action)) {
        return "not imported: in OpenCode the \"*\" after it overrides it";
    }
    import_rules(import, surface->ours, pattern, action);
    import_rules(import, catch_all ? "" : surface->for_processes, pattern, action);
    /* There, "*" is a rule like any other, and so covers this surface too. */
    if (strcmp(surface->ours, "*") == 0 && strcmp(action, "deny") == 0) {
        import_rule(import, "external_directory", "*", action);
    }
    if (overriding && strictness(overriding) < strictness(action)) {
        return "imported, though in OpenCode the \"*\" after it overrides it";
    }
    return strcmp(surface->ours, "bash") == 0 ? import_command_caveat(pattern) : NULL;
}

static void add_surface(struct import *import, const struct member *member, const char *overriding) {
    const struct equivalent *surface = EQUIVALENTS;
    while (surface < EQUIVALENTS + COUNT(EQUIVALENTS) && strcmp(surface->theirs, member->key) != 0) {
        surface++;
    }
    if (surface == EQUIVALENTS + COUNT(EQUIVALENTS)) {
        import_note(import, member->document, member->value, member->key, NO_EQUIVALENT);
        return;
    }
    for (size_t i = 0; i < (member->members ? member->members->count : 1); i++) {
        const struct member *rule = member->members ? member->members->items[i] : member;
        const char *pattern = member->members ? rule->key : "*";
        const char *note = add_rule(import, surface, pattern, rule->value, overriding);
        if (note) {
            import_note(import, rule->document, rule->value,
                        arena_printf(import->arena, "%s \"%s\"", surface->theirs, pattern), note);
        }
    }
}

void import_opencode(struct import *import, const struct document *documents, size_t count) {
    struct members surfaces = {0};
    for (const struct document *document = documents; document < documents + count; document++) {
        for (const cJSON *item = document->root->child; item; item = item->next) {
            if (word_in(item->string, "agent mode tools")) {
                import_note(import, document, item, item->string, "not imported: write these rules by hand");
            } else if (strcmp(item->string, "permission") == 0 && !cJSON_IsObject(item)) {
                merge(import->arena, &surfaces, document, "*", item);
            } else if (strcmp(item->string, "permission") == 0) {
                for (const cJSON *surface = item->child; surface; surface = surface->next) {
                    merge(import->arena, &surfaces, document, surface->string, surface);
                }
            }
        }
    }
    const struct table_entry *all = table_find(&surfaces.by_key, "*");
    const char *overriding = all ? cJSON_GetStringValue(((const struct member *)all->value)->value) : NULL;
    for (size_t i = 0; i < surfaces.count; i++) {
        overriding = strcmp(surfaces.items[i]->key, "*") == 0 ? NULL : overriding;
        add_surface(import, surfaces.items[i], overriding);
    }
}
