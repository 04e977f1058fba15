/* The Landlock ruleset of a run: the wall behind the monitor. */
#pragma once

#include "supervisor/kernel/landlock.h"
#include "supervisor/monitor/authorize/plan.h"

/* `may_ask` tells whether anyone could approve an ask. Returns 0 or -errno. */
int fence_build(struct landlock *landlock, struct arena *arena, const struct run_plan *plan, int abi,
                bool may_ask);
