/* Judges the typed command before anything runs. */
#pragma once

#include "policy/decide/outside.h"
#include "supervisor/launch/run.h"
#include "supervisor/monitor/authorize/plan.h"

struct gate_result {
    const struct shell_script *script;
    struct outside_command outside; /* has a file if that is to run, unconfined, in place of the text */
    bool was_approved_earlier;      /* nobody has been asked just now */
};

/* Returns 0 and sets the plan's `granted`, or returns the exit status. */
int gate_pass(struct run_plan *plan, struct arena *arena, const struct run_request *request,
              struct gate_result *ret_result);
