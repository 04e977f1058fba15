#include "supervisor/agents/gemini.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/base/text.h"
#include "policy/shell/literal.h"

static const char USUAL_DEFAULTS[] = "/etc/gemini-cli/system-defaults.json";
static const char OPTIONS[] = "shopt -u promptvars nullglob extglob nocaseglob dotglob; ";
static const char FILE_VARIABLE[] = "_bgpids_file=";
static const char OPENING[] = "\n(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n";
static const char CLOSING[] = "\n)\n__code=$?\nexit $__code";

const char *gemini_unwrap(struct arena *arena, const char *text) {
    text += starts_with(text, OPTIONS) ? strlen(OPTIONS) : 0;
    const char *opening = starts_with(text, FILE_VARIABLE) ? strchr(text, '\n') : NULL;
    if (!opening || !starts_with(opening, OPENING) || !ends_with(opening + strlen(OPENING), CLOSING)) {
        return text;
    }
    const char *file = text + strlen(FILE_VARIABLE);
    const char *const *words = literal_words(arena, arena_strndup(arena, file, (size_t)(opening - file)));
    const char *command = opening + strlen(OPENING);
    return words && words[0] && !words[1] ? arena_strndup(arena, command, strlen(command) - strlen(CLOSING))
                                          : text;
}

static bool is_roots_alone(struct arena *arena, const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && info.st_uid == 0 && !(info.st_mode & (S_IWGRP | S_IWOTH)) &&
           (!path[1] || is_roots_alone(arena, path_parent(arena, path)));
}

const char *gemini_launch_settings(struct arena *arena, const struct places *places) {
    const char *file = path_join(arena, places->lib_dir, "gemini/system-defaults.json");
    bool has_others = getenv(GEMINI_DEFAULTS_VARIABLE) || getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH") ||
                      access(USUAL_DEFAULTS, F_OK) == 0;
    return !has_others && is_roots_alone(arena, file) ? file : NULL;
}
