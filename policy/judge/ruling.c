#include "policy/judge/ruling.h"

#include <string.h>

#include "policy/base/text.h"

static const char *const ACCESS_NAMES[] = {"read", "write", "exec", "connect"};

bool decision_is_imposed(const struct decision *decision) {
    bool is_floor = decision->pattern && same_text(decision->origin, "builtin");
    return is_floor || same_text(decision->origin, "guard");
}

void ruling_add(struct ruling *ruling, struct arena *arena, const struct decision *decision) {
    const struct decision *deciding = &ruling->deciding;
    if (!deciding->surface || decision->action < deciding->action ||
        (decision->action == deciding->action && decision_is_imposed(deciding) &&
         !decision_is_imposed(decision))) {
        ruling->deciding = *decision;
    }
    if (decision->action == ACTION_ASK) {
        ARENA_PUSH(arena, ruling->asks, ruling->ask_count, *decision);
    }
    if (ruling->keep_all) {
        ARENA_PUSH(arena, ruling->all, ruling->all_count, *decision);
    }
}

const char *action_name(enum action action) {
    static const char *const names[] = {"deny", "ask", "allow"};
    return names[action];
}

const char *access_name(unsigned access) {
    return access ? ACCESS_NAMES[31 - __builtin_clz(access)] : NULL;
}

unsigned access_from_name(const char *name) {
    for (unsigned i = 0; name && i < COUNT(ACCESS_NAMES); i++) {
        if (strcmp(name, ACCESS_NAMES[i]) == 0) {
            return 1U << i;
        }
    }
    return 0;
}
