/* The Landlock ruleset of a run, which limits whatever a process does without the monitor. */
#pragma once

#include "supervisor/kernel/landlock.h"
#include "supervisor/monitor/authorize/plan.h"

/* `may_ask` tells whether anyone could approve an ask. Returns 0 or -errno. */
int landlock_rules_build(struct landlock *landlock, struct arena *arena, const struct run_plan *plan, int abi,
                         bool may_ask);
