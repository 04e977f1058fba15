/* Runs the one command that the user has let out of the sandbox. */
#pragma once

#include "supervisor/launch/gate.h"

/* Ends this process as the command ends. Returns an exit status only if the command is not started. */
int outside_run(const struct run_plan *plan, struct arena *arena, const struct run_request *request,
                const struct gate_result *passed);
