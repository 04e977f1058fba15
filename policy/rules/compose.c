#include "policy/rules/compose.h"

struct entry compose_fallback(const struct permission *merged) {
    static const struct source builtin = {.origin = ORIGIN_BUILTIN};
    const struct surface *all = permission_find(merged, "*");
    if (!all) {
        return (struct entry){.action = ACTION_ASK, .source = &builtin};
    }
    return (struct entry){.action = all->is_map ? ACTION_ASK : all->entries[0].action,
                          .source = all->source,
                          .line = all->line};
}

static bool allows_mcp(const struct permission *merged) {
    const struct surface *mcp = permission_find(merged, "mcp");
    for (size_t i = 0; mcp && i < mcp->count; i++) {
        if (mcp->entries[i].action == ACTION_ALLOW) {
            return true;
        }
    }
    return false;
}

/* Whoever may call some MCP tool may also find out what there is. */
static struct permission mcp_baseline(struct arena *arena) {
    static const struct source baseline = {.origin = ORIGIN_MCP_BASELINE};
    static const char *const targets[] = {"mcp_status", "mcp_list", "mcp_search", "mcp_describe",
                                          "mcp_connect"};
    struct surface *mcp = arena_alloc(arena, sizeof *mcp);
    *mcp = (struct surface){.name = "mcp", .is_map = true, .source = &baseline};
    for (size_t i = 0; i < COUNT(targets); i++) {
        ARENA_PUSH(arena, mcp->entries, mcp->count,
                   (struct entry){.pattern = targets[i], .action = ACTION_ALLOW, .source = &baseline});
    }
    return (struct permission){mcp, 1};
}

static bool is_upstreams(enum origin origin) {
    return origin == ORIGIN_GLOBAL || origin == ORIGIN_PROJECT || origin == ORIGIN_AGENT ||
           origin == ORIGIN_PROJECT_AGENT;
}

/*
 * pi-permission-system has no `network`, so whoever wrote "*" in its files did not choose to open every host.
 * Such a default may restrict the network, but allows no more than that of permwrap's own files, or ask.
 */
static struct permission network_default(struct arena *arena, const struct permission *merged,
                                         const struct permission *scopes, size_t count) {
    static const struct source builtin = {.origin = ORIGIN_BUILTIN};
    struct entry own = {.action = ACTION_ASK,
                        .source = &builtin,
                        .reason = "a \"*\" in pi-permission-system's files does not cover the network"};
    for (size_t i = 0; i < count; i++) {
        const struct surface *all = permission_find(&scopes[i], "*");
        own = all && !is_upstreams(all->source->origin) ? compose_fallback(&scopes[i]) : own;
    }
    if (compose_fallback(merged).action <= own.action) {
        return (struct permission){0};
    }
    own.pattern = "*";
    struct surface *network = arena_alloc(arena, sizeof *network);
    *network = (struct surface){.name = "network", .source = own.source};
    ARENA_PUSH(arena, network->entries, network->count, own);
    return (struct permission){network, 1};
}

struct ruleset compose_rules(struct arena *arena, const struct places *places,
                             const struct permission *merged, const struct permission *scopes, size_t count) {
    struct ruleset rules = {0};
    const struct permission network = network_default(arena, merged, scopes, count);
    ruleset_add(&rules, arena, places, &network);
    if (allows_mcp(merged)) {
        const struct permission baseline = mcp_baseline(arena);
        ruleset_add(&rules, arena, places, &baseline);
    }
    ruleset_add(&rules, arena, places, merged);
    return rules;
}
