#include "policy/rules/ruling.h"

#include <string.h>

#include "policy/base/text.h"

static const char *const ACCESS_NAMES[] = {"read", "write", "exec", "connect"};

static const char *const ORIGIN_NAMES[] = {
    [ORIGIN_STARTER] = "starter", [ORIGIN_GLOBAL] = "global",     [ORIGIN_USER] = "user",
    [ORIGIN_PROJECT] = "project", [ORIGIN_AGENT] = "agent",       [ORIGIN_PROJECT_AGENT] = "project-agent",
    [ORIGIN_OPTION] = "option",   [ORIGIN_BUILTIN] = "builtin",   [ORIGIN_MCP_BASELINE] = "baseline",
    [ORIGIN_YOLO] = "yolo",       [ORIGIN_APPROVAL] = "approval", [ORIGIN_GUARD] = "guard",
};
static const char *const KIND_NAMES[] = {
    [KIND_PATH] = PATH_SURFACE,     [KIND_EXTERNAL] = EXTERNAL_SURFACE, [KIND_BASH] = "bash",
    [KIND_SYSTEM] = SYSTEM_SURFACE, [KIND_NEED] = NEED_SURFACE,
};

/* Where a name is in a list whose first item is unused, or 0. */
static size_t position_of(const char *name, const char *const *names, size_t count) {
    while (--count > 0 && !same_text(name, names[count])) {
    }
    return count;
}

bool origin_is_own(enum origin origin) {
    return origin == ORIGIN_GUARD || origin == ORIGIN_STARTER || origin == ORIGIN_USER ||
           origin == ORIGIN_OPTION;
}

const char *origin_name(enum origin origin) {
    return ORIGIN_NAMES[origin];
}

enum origin origin_from_name(const char *name) {
    return (enum origin)position_of(name, ORIGIN_NAMES, COUNT(ORIGIN_NAMES));
}

enum surface_kind surface_kind(const char *surface) {
    return (enum surface_kind)position_of(surface, KIND_NAMES, COUNT(KIND_NAMES));
}

bool decision_is_imposed(const struct decision *decision) {
    bool is_floor = decision->pattern && decision->origin == ORIGIN_BUILTIN;
    return is_floor || decision->origin == ORIGIN_GUARD;
}

bool decision_is_outside(const struct decision *decision) {
    return decision->origin == ORIGIN_GUARD && same_text(decision->surface, OUTSIDE_SURFACE);
}

bool decision_is_external_catch_all(const struct decision *decision) {
    return surface_kind(decision->surface) == KIND_EXTERNAL &&
           (!decision->pattern || !decision->pattern[strspn(decision->pattern, "*")]);
}

struct decision system_refusal(const char *what, unsigned access, const char *why) {
    return (struct decision){
        .access = access, .surface = SYSTEM_SURFACE, .value = what, .origin = ORIGIN_GUARD, .reason = why};
}

bool same_rule(const struct decision *one, const struct decision *other) {
    return same_text(one->surface, other->surface) && same_text(one->pattern, other->pattern) &&
           one->origin == other->origin;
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
