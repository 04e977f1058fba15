#include "policy/advice/import.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/config/scopes.h"
#include "policy/shell/parse/syntax.h"

void import_start(struct import *import, struct arena *arena) {
    *import = (struct import){.arena = arena, .config = cJSON_CreateObject()};
    cJSON_AddObjectToObject(import->config, "permission");
    struct document starter = {.text = STARTER_POLICY};
    struct error error;
    jsonc_parse(&starter, arena, &error);
    for (const cJSON *surface = starter.root->child->child; surface; surface = surface->next) {
        if (cJSON_IsString(surface)) {
            import_rule(import, surface->string, "*", surface->valuestring);
        }
        for (const cJSON *rule = surface->child; rule; rule = rule->next) {
            import_rule(import, surface->string, rule->string, rule->valuestring);
        }
    }
    cJSON_Delete(starter.root);
}

void import_rule(struct import *import, const char *surface, const char *pattern, const char *action) {
    cJSON *permission = import->config->child;
    struct table_entry *known = table_put(&import->items, import->arena, surface);
    if (strcmp(surface, "*") == 0) {
        known->value = known->value ? known->value : cJSON_AddStringToObject(permission, "*", action);
        cJSON_SetValuestring(known->value, action);
        return;
    }
    cJSON *map = known->value = known->value ? known->value : cJSON_AddObjectToObject(permission, surface);
    known = table_put(&import->items, import->arena, arena_printf(import->arena, "%s\n%s", surface, pattern));
    cJSON_Delete(cJSON_DetachItemViaPointer(map, known->value));
    known->value = cJSON_AddStringToObject(map, pattern, action);
}

void import_rules(struct import *import, const char *surfaces, const char *pattern, const char *action) {
    for (const char *surface; (surface = next_word(import->arena, &surfaces)) && surface[0];) {
        import_rule(import, surface, pattern, action);
    }
}

/* Whether shell syntax that joins or redirects commands stands outside any quotes. */
static bool has_operator(const char *pattern) {
    char quote = '\0';
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1] && quote != '\'') {
            at++;
        } else if (quote ? *at == quote : strchr("\"'", *at) && strchr(at + 1, *at)) {
            quote = (char)(quote ? 0 : *at);
        } else if (!quote && strchr("|&;<>\n", *at)) {
            return true;
        }
    }
    return false;
}

const char *import_command_caveat(const char *pattern) {
    if (has_operator(pattern)) {
        return "imported, but it will not match a pipeline, a list or a redirect: rules see one command at a "
               "time, so write one for each command or file";
    }
    size_t name = name_length(pattern);
    return name && pattern[name] == '=' ? "imported, but rules see a command without its leading assignments"
                                        : NULL;
}

void import_note(struct import *import, const struct document *document, const cJSON *item, const char *what,
                 const char *why) {
    ARENA_PUSH(import->arena, import->notes, import->note_count,
               arena_printf(import->arena, "%s:%d: %s: %s", document->file, document_line(item), what, why));
}
