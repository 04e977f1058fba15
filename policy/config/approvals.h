/* Saved approvals: kept outside the project, for one project or for all. policy_load applies them. */
#pragma once

#include "policy/base/error.h"
#include "policy/base/places.h"
#include "policy/rules/grant.h"

struct approvals {
    struct grant *items;
    size_t count;
};

int approvals_load(struct approvals *approvals, struct arena *arena, const struct places *places,
                   struct error *error);
/* Adds to the project's saved approvals, or to those for `everywhere`. Safe against other processes doing the
 * same. */
int approvals_save(const struct places *places, bool everywhere, const struct grant *grants, size_t count,
                   struct error *error);
/* Removes those with the same surface, access and pattern as one of `grants`. Returns how many there were. */
int approvals_remove(const struct places *places, bool everywhere, const struct grant *grants, size_t count,
                     struct error *error);
