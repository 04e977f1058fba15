/* Merges the `permission` maps of several scopes, keeping the origin of every rule. It is pure. */
#pragma once

#include "policy/rules/ruling.h"

struct source {
    enum origin origin;
    const char *file; /* or NULL */
    const char *base; /* the folder that its relative path patterns start from */
};

struct entry {
    const char *pattern; /* first, for sorting */
    enum action action;
    int line;
    const char *reason;
    const struct source *source;
    const struct entry *replaced; /* a weaker scope's entry for the same pattern, or NULL */
};

struct surface {
    const char *name; /* first, for sorting */
    bool is_map;      /* if not, it has one entry, for "*" */
    int line;
    const struct source *source;
    struct entry *entries;
    size_t count;
};

/* Names and patterns are unique within their lists. */
struct permission {
    struct surface *surfaces;
    size_t count;
};

/* NULL if absent. */
const struct surface *permission_find(const struct permission *permission, const char *name);

/* Turns `path` and `external_directory` into their _read and _write forms, ahead of explicit entries. */
struct permission merge_split_directions(struct arena *arena, const struct permission *scope);

/*
 * `scopes` is weakest first. Two maps merge by pattern; otherwise the stronger value replaces the weaker.
 * Order is a JavaScript object's: integers first, then by first appearance.
 */
struct permission merge_scopes(struct arena *arena, const struct permission *scopes, size_t count);
