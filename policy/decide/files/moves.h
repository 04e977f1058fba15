/* Whether renaming a folder can change any answer about what it holds. */
#pragma once

#include "policy/base/arena.h"
#include "policy/config/policy.h"

/* True only if every path below `from` is judged just as its counterpart below `to`. Both are real. */
bool move_keeps_rules(const struct policy *policy, struct arena *arena, const char *from, const char *to);
