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

static void add_rule(struct import *import, const struct document *document, const struct equivalent *surface,
                     const char *pattern, const cJSON *item) {
    const char *action = cJSON_GetStringValue(item);
    const char *what = arena_printf(import->arena, "%s \"%s\"", surface->theirs, pattern);
    bool catch_all = strcmp(pattern, "*") == 0;
    if (!validate_action(item) || validate_pattern(pattern)) {
        import_note(import, document, item, what, "not imported: it is not a valid rule");
    } else if (surface->other_values && !catch_all) {
        import_note(import, document, item, what, "no equivalent: only \"*\" means the same here");
    } else {
        import_rules(import, surface->ours, pattern, action);
        import_rules(import, catch_all ? "" : surface->for_processes, pattern, action);
        /* There, "*" is a rule like any other, and so covers this surface too. */
        if (strcmp(surface->ours, "*") == 0 && strcmp(action, "deny") == 0) {
            import_rule(import, "external_directory", "*", action);
        }
    }
}

static void add_surface(struct import *import, const struct document *document, const char *name,
                        const cJSON *item) {
    const struct equivalent *surface = EQUIVALENTS;
    while (surface < EQUIVALENTS + COUNT(EQUIVALENTS) && strcmp(surface->theirs, name) != 0) {
        surface++;
    }
    if (surface == EQUIVALENTS + COUNT(EQUIVALENTS)) {
        import_note(import, document, item, name, "no equivalent");
    } else if (!cJSON_IsObject(item)) {
        add_rule(import, document, surface, "*", item);
    } else {
        for (const cJSON *rule = item->child; rule; rule = rule->next) {
            add_rule(import, document, surface, rule->string, rule);
        }
    }
}

void import_opencode(struct import *import, const struct document *documents, size_t count) {
    for (const struct document *document = documents; document < documents + count; document++) {
        for (const cJSON *item = document->root->child; item; item = item->next) {
            if (word_in(item->string, "agent mode tools")) {
                import_note(import, document, item, item->string, "not imported: write these rules by hand");
            } else if (strcmp(item->string, "permission") == 0 && !cJSON_IsObject(item)) {
                add_surface(import, document, "*", item);
            } else if (strcmp(item->string, "permission") == 0) {
                for (const cJSON *surface = item->child; surface; surface = surface->next) {
                    add_surface(import, document, surface->string, surface);
                }
            }
        }
    }
}
