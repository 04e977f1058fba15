/* In a confined agent's run, every program but the agent's own goes to the session; see handover/request.h.
 */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* For an exec of `file`. Returns 0 if it is to be judged and run here, and otherwise the handler's result. */
long hand_over_exec(struct call *call, const struct target *file, const char *const *argv);
