/* Judges the typed command before anything runs. */
#pragma once

#include "supervisor/launch/run.h"
#include "supervisor/monitor/authorize/plan.h"

/* Returns 0 and sets the plan's `granted`, or returns the exit status. */
int gate_pass(struct run_plan *plan, struct arena *arena, const struct run_request *request,
              const struct shell_script **ret_script);
