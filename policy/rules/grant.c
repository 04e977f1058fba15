#include "policy/rules/grant.h"

#include <string.h>

#include "policy/base/text.h"
#include "policy/rules/host.h"
#include "policy/rules/ruleset.h"
#include "policy/rules/wildcard.h"

size_t grant_folder_length(const struct grant *grant) {
    size_t length = wildcard_literal_length(grant->pattern);
    bool is_folder =
        !grant->exact && grant->pattern[0] == '/' && strcmp(grant->pattern + length - 1, "/*") == 0;
    return is_folder && (surface_bit(grant->surface, ACCESS_READ) & SURFACES_WITH_PATHS) ? length - 1 : 0;
}

/* A grant without a port covers every port. */
static bool covers_host(const struct grant *grant, const struct decision *ask) {
    char host[256] = "";
    const char *colon = ask->access == ACCESS_CONNECT ? endpoint_colon(ask->value) : NULL;
    if (!colon || (size_t)(colon - ask->value) >= sizeof host) {
        return false;
    }
    memcpy(host, ask->value, (size_t)(colon - ask->value));
    return grant->exact ? strcmp(grant->pattern, host) == 0 : wildcard_match(grant->pattern, host);
}

bool grant_covers(const struct grant *grant, const struct decision *ask) {
    if (ask->need && surface_kind(grant->surface) == KIND_NEED) {
        return strcmp(grant->pattern, ask->need) == 0;
    }
    bool fits_access = ask->access ? grant->access & ask->access : !grant->access;
    if (!fits_access || strcmp(grant->surface, ask->surface) != 0) {
        return false;
    }
    if (covers_host(grant, ask)) {
        return true;
    }
    if (grant->exact || decision_is_imposed(ask)) {
        return grant->exact && strcmp(grant->pattern, ask->value) == 0 && !ask->is_once_only;
    }
    size_t folder = grant_folder_length(grant);
    return wildcard_match(grant->pattern, ask->value) ||
           (folder && strncmp(grant->pattern, ask->value, folder) == 0 && !ask->value[folder]);
}

const struct grant *grant_find(const struct grant *grants, size_t count, const struct decision *ask) {
    for (size_t i = 0; i < count; i++) {
        if (grant_covers(&grants[i], ask)) {
            return &grants[i];
        }
    }
    return NULL;
}

const char *grant_surface(struct arena *arena, const struct grant *grant) {
    bool directed = (grant->access == ACCESS_READ || grant->access == ACCESS_WRITE) &&
                    (surface_bit(grant->surface, grant->access) & SURFACES_DIRECTED);
    return directed ? arena_printf(arena, "%s_%s", grant->surface, access_name(grant->access))
                    : grant->surface;
}
