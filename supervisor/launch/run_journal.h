/* Sets up the undo journal of a run. */
#pragma once

#include "supervisor/monitor/authorize/plan.h"

/* NULL if the journal is switched off. */
struct journal *run_journal_new(struct arena *arena, struct run_plan *plan);
