/* An ordered list of rules in which the last match decides. */
#pragma once

#include "policy/rules/merge.h"
#include "policy/rules/pattern.h"

/* The surfaces that permwrap knows, as bits. Any other name is an extension's tool. */
enum {
    SURFACE_PATH_READ = 1 << 0,
    SURFACE_PATH_WRITE = 1 << 1,
    SURFACE_EXTERNAL_READ = 1 << 2,
    SURFACE_EXTERNAL_WRITE = 1 << 3,
    SURFACE_BASH = 1 << 4,
    SURFACE_NETWORK = 1 << 5,
    SURFACE_MCP = 1 << 6,
    SURFACE_SKILL = 1 << 7,
    SURFACE_WRITE = 1 << 8,
    SURFACE_EDIT = 1 << 9,
    SURFACES_READING_TOOLS = 0xF << 10,
    SURFACES_FILE_TOOLS = SURFACE_WRITE | SURFACE_EDIT | SURFACES_READING_TOOLS,
    SURFACES_DIRECTED = 0xF,
    SURFACES_WITH_PATHS = SURFACES_DIRECTED | SURFACES_FILE_TOOLS,
};

/* NULL-terminated, in the order of the bits. */
extern const char *const SURFACE_NAMES[];

/* The bit of a surface for one access, or 0. */
unsigned surface_bit(const char *name, unsigned access);

struct rule {
    const struct entry *entry;
    struct pattern pattern;
    size_t position; /* in the ruleset, from 1 */
};

/* The rules written under one surface name, which may itself be a wildcard. */
struct group {
    const char *name;
    unsigned surfaces; /* the known surfaces that the name matches */
    struct rule *rules;
    size_t count;
    const struct rule_index *index;
    bool twin; /* shares the rules and the index of the group before it, as path_write does with path_read */
};

struct ruleset {
    struct group *groups;
    size_t count;
    size_t rule_count;
    unsigned specific_surfaces; /* the undirected ones with a rule other than a catch-all */
};

struct query {
    const char *name;
    unsigned surface; /* surface_bit of the name */
    enum shape least; /* wider patterns are passed over */
    bool running;     /* the value is a process's file */
    size_t anchor;    /* the pattern must spell out at least this many leading bytes of the value */
};

/* Appends the rules of every surface but "*". */
void ruleset_add(struct ruleset *ruleset, struct arena *arena, const struct places *places,
                 const struct permission *permission);
/* Prepares for look-ups. Call it once, when the rules and their forms are complete. */
void ruleset_finish(struct ruleset *ruleset, struct arena *arena);

bool group_applies(const struct group *group, const struct query *query);
bool rule_matches(const struct rule *rule, const struct query *query, const char *value);
/* The last rule that matches any of the NULL-terminated values, or NULL. */
const struct rule *ruleset_last(const struct ruleset *ruleset, const struct query *query,
                                const char *const *values);
