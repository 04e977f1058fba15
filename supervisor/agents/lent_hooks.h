/*
 * For an agent that takes no hook from its command line or environment. It reads its settings with the hooks
 * that `setup` would add, and what it saves loses them again, so its files do not change.
 */
#pragma once

#include "supervisor/agents/plan.h"

/* The agent's plan, less the hooks that its settings have already. */
struct plan lent_hooks_plan(struct arena *arena, const struct places *places, const struct agent *agent);
/* The settings with the hooks, or without them. A text that is no valid settings stays as it is. */
const char *lent_hooks_edit(const struct plan *plan, struct arena *arena, const char *text, bool adds);
