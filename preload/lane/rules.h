/* Where the policy plainly allows reading, as the supervisor has described it in LANE_VARIABLE. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False if there is no memory for it. */
bool rules_load(const char *description);
bool rules_allow(const char *real, size_t length);
/*
 * Whether an entry may be read, given that its folder may. False too if the rules are such that its own name
 * does not tell.
 */
bool rules_allow_name(const char *name);
