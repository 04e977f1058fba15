/* On a filesystem that ignores case, ".ENV" opens ".env", and the kernel reports the name as it was typed. */
#pragma once

#include "policy/base/arena.h"
#include "policy/config/policy.h"

/* An ask or deny pattern, or a guard, that a real path escapes only by its case; else NULL. */
const char *folding_escaped(const struct policy *policy, struct arena *arena, const char *real,
                            unsigned access);
