/* The direct lane of a sealed run: where the shim may act without asking the supervisor. */
#pragma once

#include "policy/base/arena.h"
#include "policy/config/policy.h"
#include "policy/shell/script.h"

/* The value of LANE_VARIABLE, or NULL if the policy leaves no lane worth having. */
const char *lane_describe(const struct policy *policy, struct arena *arena);
