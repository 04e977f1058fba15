#include "supervisor/agents/gemini.h"

#include <stdlib.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/shell/literal.h"
#include "supervisor/agents/edit.h"

static const char OPTIONS[] = "shopt -u promptvars nullglob extglob nocaseglob dotglob; ";
static const char FILE_VARIABLE[] = "_bgpids_file=";
static const char OPENING[] = "\n(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n";
static const char CLOSING[] = "\n)\n__code=$?\nexit $__code";

struct gemini_text gemini_unwrap(struct arena *arena, const char *text) {
    text += starts_with(text, OPTIONS) ? strlen(OPTIONS) : 0;
    const char *opening = starts_with(text, FILE_VARIABLE) ? strchr(text, '\n') : NULL;
    if (!opening || !starts_with(opening, OPENING) || !ends_with(opening + strlen(OPENING), CLOSING)) {
        return (struct gemini_text){text, NULL};
    }
    const char *file = text + strlen(FILE_VARIABLE);
    const char *const *words = literal_words(arena, arena_strndup(arena, file, (size_t)(opening - file)));
    const char *command = opening + strlen(OPENING);
    if (!words || !words[0] || words[1]) {
        return (struct gemini_text){text, NULL};
    }
    return (struct gemini_text){arena_strndup(arena, command, strlen(command) - strlen(CLOSING)), words[0]};
}

/* The value at `keys`, or all of the file without any. NULL if it is missing or has comments in it. */
static cJSON *read_member(struct arena *arena, const char *path, const char *const *keys) {
    struct settings_file file;
    if (edit_read(&file, arena, path, &(struct error){""}) < 0) {
        return NULL;
    }
    return cJSON_Parse(keys[0] ? edit_get(&file, keys) : file.text);
}

bool gemini_trusts(struct arena *arena, const char *folder, const char *place) {
    const char *said = getenv("GEMINI_CLI_TRUST_WORKSPACE");
    if (same_text(said, "true") || same_text(said, "false")) {
        return same_text(said, "true");
    }
    cJSON *asks = read_member(arena, path_join(arena, folder, "settings.json"),
                              (const char *[]){"security", "folderTrust", "enabled", NULL});
    bool is_trusted = cJSON_IsFalse(asks);
    cJSON_Delete(asks);
    const char *list = getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    cJSON *rules = is_trusted
                       ? NULL
                       : read_member(arena, list ? list : path_join(arena, folder, "trustedFolders.json"),
                                     (const char *[]){NULL});
    size_t longest = 0;
    for (const cJSON *rule = rules ? rules->child : NULL; rule; rule = rule->next) {
        const char *level = cJSON_GetStringValue(rule);
        const char *named = path_resolve(arena, rule->string);
        if (strlen(rule->string) > longest &&
            path_below(place, same_text(level, "TRUST_PARENT") ? path_parent(arena, named) : named)) {
            longest = strlen(rule->string);
            is_trusted = level && starts_with(level, "TRUST_");
        }
    }
    cJSON_Delete(rules);
    return is_trusted;
}
