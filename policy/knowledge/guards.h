/* Paths that stay protected whatever the rules say: the policy itself, credentials, and start-up files. */
#pragma once

#include "policy/base/places.h"
#include "policy/rules/ruling.h"

struct guard {
    /* A real path, or a floating name such as ".envrc". It covers all below it too, unless it is exact. */
    const char *path;
    size_t length;
    bool exact;
    bool rotates;       /* it also covers its name followed by a dot and more */
    enum action action; /* deny always holds; ask yields to a user's rule that names the path */
    unsigned access;
    const char *reason;
};

struct guards {
    struct guard *items;
    size_t count;
    const struct places *places;
};

/*
 * `policy_files` is NULL-terminated: every file that policy was or could have been read from. `anchors` are
 * the symlinks that ask and deny rules were resolved through.
 */
void guards_build(struct guards *guards, struct arena *arena, const struct places *places,
                  const char *const *policy_files, const struct path_links *anchors);
/* The strictest guard on a real path for one access, or NULL. */
const struct guard *guards_find(const struct guards *guards, const char *real, unsigned access);
/* Whether floating guards are off below a real path, because packages are unpacked there. */
bool guards_exempt(const struct guards *guards, const char *real);
