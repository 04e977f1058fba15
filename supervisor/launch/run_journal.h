/* Sets up the undo journal of a run. */
#pragma once

#include "supervisor/monitor/authorize/plan.h"

/* NULL if the journal is switched off. `agent_child` tells that an agent has started this process. */
struct journal *run_journal_new(struct arena *arena, const struct run_plan *plan, bool agent_child);
