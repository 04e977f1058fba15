#include "supervisor/launch/overlay.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/text.h"
#include "supervisor/secrets/authority.h"

static const char *name_of(struct arena *arena, const char *entry) {
    return arena_strndup(arena, entry, strcspn(entry, "="));
}

struct environment overlay_environment(const struct environment *own, const struct run_plan *plan,
                                       const char *const *chosen) {
    struct arena *arena = own->arena;
    struct environment result = environment_empty(arena);
    for (const char *const *entry = own->entries; *entry; entry++) {
        const char *name = name_of(arena, *entry);
        if (!getenv(name)) { /* the run has added it */
            environment_set(&result, name, environment_value(*entry, name));
        }
    }
    for (; *chosen; chosen++) {
        const char *name = name_of(arena, *chosen);
        const char *value = environment_get(own->entries, name);
        if (strchr(*chosen, '=') && environment_is_passed_on(plan->policy, name)) {
            /* The agent has the real tokens, and may pass one on under another name. */
            value = environment_value(
                plan->authority ? secrets_hide(&plan->authority->secrets, arena, *chosen) : *chosen, name);
        }
        if (value) {
            environment_set(&result, name, value);
        }
    }
    return result;
}

void overlay_keep_agents_own(struct environment *environment) {
    for (char **entry = environ; *entry; entry++) {
        const char *name = name_of(environment->arena, *entry);
        const char *value = environment_value(*entry, name);
        if (value && !starts_with(name, "PERMWRAP_") &&
            (same_text(name, "SHELL") || !environment_get(environment->entries, name))) {
            environment_set(environment, name, value);
        }
    }
}
