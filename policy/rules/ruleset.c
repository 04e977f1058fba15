#include "policy/rules/ruleset.h"

#include <string.h>

#include "policy/rules/host.h"
#include "policy/rules/index.h"
#include "policy/rules/wildcard.h"

const char *const SURFACE_NAMES[] = {
    "path_read",
    "path_write",
    "external_directory_read",
    "external_directory_write",
    "bash",
    "network",
    "mcp",
    "skill",
    "write",
    "edit",
    "read",
    "grep",
    "find",
    "ls",
    NULL,
};

unsigned surface_bit(const char *name, unsigned access) {
    if (access && strcmp(name, "path") == 0) {
        return access == ACCESS_READ ? SURFACE_PATH_READ : SURFACE_PATH_WRITE;
    }
    if (access && strcmp(name, "external_directory") == 0) {
        return access == ACCESS_READ ? SURFACE_EXTERNAL_READ : SURFACE_EXTERNAL_WRITE;
    }
    for (unsigned i = 0; SURFACE_NAMES[i]; i++) {
        if (name[0] == SURFACE_NAMES[i][0] && strcmp(name, SURFACE_NAMES[i]) == 0) {
            return 1U << i;
        }
    }
    return 0;
}

static unsigned surfaces_matching(const char *name) {
    if (!strpbrk(name, "*?")) {
        return surface_bit(name, 0);
    }
    unsigned surfaces = 0;
    for (unsigned i = 0; SURFACE_NAMES[i]; i++) {
        surfaces |= wildcard_match(name, SURFACE_NAMES[i]) ? 1U << i : 0;
    }
    surfaces |= wildcard_match(name, "path") ? SURFACE_PATH_READ | SURFACE_PATH_WRITE : 0;
    return surfaces |
           (wildcard_match(name, "external_directory") ? SURFACE_EXTERNAL_READ | SURFACE_EXTERNAL_WRITE : 0);
}

static void add_rule(struct ruleset *ruleset, struct group *group, struct arena *arena,
                     const struct places *places, const struct entry *entry) {
    struct rule rule = {.entry = entry};
    if (group->surfaces & SURFACES_WITH_PATHS) {
        /* The same relative pattern in another folder's file names other paths, so it still holds. */
        const struct entry *other = entry->replaced;
        while (other && strcmp(other->source->base, entry->source->base) == 0) {
            other = other->replaced;
        }
        if (other && pattern_is_relative(entry->pattern)) {
            add_rule(ruleset, group, arena, places, other);
        }
        rule.pattern = pattern_for_path(arena, places, entry->pattern, entry->source->base,
                                        entry->action != ACTION_ALLOW);
    } else if (group->surfaces == SURFACE_NETWORK) {
        rule.pattern = pattern_for_text(arena, places, endpoint_pattern(arena, entry->pattern));
    } else {
        rule.pattern = pattern_for_text(arena, places, entry->pattern);
    }
    if (rule.pattern.shape != SHAPE_CATCH_ALL) {
        ruleset->specific_surfaces |= group->surfaces & ~(unsigned)SURFACES_DIRECTED;
    }
    rule.position = ++ruleset->rule_count;
    ARENA_PUSH(arena, group->rules, group->count, rule);
}

static bool are_twins(const struct surface *first, const struct surface *second) {
    return (surface_bit(first->name, 0) & SURFACES_DIRECTED) &&
           (surface_bit(second->name, 0) & SURFACES_DIRECTED) && first->count == second->count &&
           memcmp(first->entries, second->entries, first->count * sizeof *first->entries) == 0;
}

void ruleset_add(struct ruleset *ruleset, struct arena *arena, const struct places *places,
                 const struct permission *permission) {
    for (size_t i = 0; i < permission->count; i++) {
        const struct surface *surface = &permission->surfaces[i];
        if (surface->count == 0 || strcmp(surface->name, "*") == 0) {
            continue;
        }
        struct group group = {.name = surface->name, .surfaces = surfaces_matching(surface->name)};
        group.twin = i > 0 && are_twins(surface - 1, surface);
        if (group.twin) {
            group.rules = ruleset->groups[ruleset->count - 1].rules;
            group.count = ruleset->groups[ruleset->count - 1].count;
        }
        for (size_t j = 0; !group.twin && j < surface->count; j++) {
            add_rule(ruleset, &group, arena, places, &surface->entries[j]);
        }
        ARENA_PUSH(arena, ruleset->groups, ruleset->count, group);
    }
}

void ruleset_finish(struct ruleset *ruleset, struct arena *arena) {
    for (size_t i = 0; i < ruleset->count; i++) {
        struct group *group = &ruleset->groups[i];
        group->index = group->twin ? group[-1].index : index_build(arena, group);
    }
}

bool group_applies(const struct group *group, const struct query *query) {
    return query->surface ? (group->surfaces & query->surface) != 0
                          : wildcard_match(group->name, query->name);
}

bool rule_matches(const struct rule *rule, const struct query *query, const char *value) {
    for (size_t i = 0; i < rule->pattern.count; i++) {
        if (index_fits(rule, &rule->pattern.forms[i], query, value)) {
            return true;
        }
    }
    return false;
}

const struct rule *ruleset_last(const struct ruleset *ruleset, const struct query *query,
                                const char *const *values) {
    const struct rule *best = NULL;
    for (size_t i = ruleset->count; i > 0 && !best; i--) {
        const struct group *group = &ruleset->groups[i - 1];
        for (const char *const *value = values; *value && group_applies(group, query); value++) {
            best = index_last(group->index, query, *value, best);
        }
    }
    return best;
}
