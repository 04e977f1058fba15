#include "policy/decide/offer.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/rules/ruleset.h"
#include "policy/rules/wildcard.h"
#include "policy/shell/script.h"

static const char *suggest_folder(const struct judge *judge, const struct decision *ask) {
    /* A rule for a kind of name, such as `*.env`, is about this file and not about its neighbours. */
    bool about_name = ask->pattern && strcmp(ask->pattern, "*") != 0 && !ends_with(ask->pattern, "/*");
    if (ask->value[0] != '/' || (about_name && surface_kind(ask->surface) != KIND_EXTERNAL)) {
        return NULL;
    }
    bool is_folder = judge->lookups->exists(arena_printf(judge->arena, "%s/.", ask->value));
    const char *folder = is_folder ? ask->value : path_parent(judge->arena, ask->value);
    if (path_below(policy_places(judge->policy)->home, folder) || strpbrk(folder, "*?")) {
        return NULL;
    }
    return arena_printf(judge->arena, "%s/*", folder);
}

/* A pattern wider than the value itself, or NULL. */
static const char *suggest_pattern(const struct judge *judge, const struct decision *ask) {
    unsigned surface = surface_bit(ask->surface, ask->access);
    if (surface & SURFACES_WITH_PATHS) {
        return suggest_folder(judge, ask);
    }
    if (surface == SURFACE_BASH) {
        const char *pattern = shell_suggest(judge->arena, ask->value);
        return strcmp(pattern, ask->value) != 0 && !strchr("*?", pattern[0]) && wildcard_is_cheap(pattern)
                   ? pattern
                   : NULL;
    }
    size_t server = strcspn(ask->value, ":*?");
    if (surface == SURFACE_MCP && ask->value[server] == ':') {
        return arena_printf(judge->arena, "%.*s:*", (int)server, ask->value);
    }
    return NULL;
}

struct grant grant_suggest(const struct judge *judge, const struct decision *ask) {
    const char *pattern = decision_is_imposed(ask) ? NULL : suggest_pattern(judge, ask);
    return (struct grant){ask->surface, ask->access, pattern ? pattern : ask->value, !pattern};
}
