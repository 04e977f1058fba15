/* Saved approvals: kept outside the project, for one project. policy_load applies them. */
#pragma once

#include "policy/judge/grant.h"

/* Adds to the project's saved approvals. Safe against other processes doing the same. */
int approvals_save(const struct places *places, const struct grant *grants, size_t count,
                   struct error *error);
