/* When a command rule need not stop an exec that it matches. */
#pragma once

#include "supervisor/broker/call.h"

/* Whether the gate or an earlier prompt has approved this rule for this caller. */
bool waiver_is_approved(struct call *call, const struct decision *ask);
/* Has an approval cover the rule for all that a program starts itself. */
void waiver_remember(struct call *call, const struct decision *ask, const struct program *program);
/* Whether this is the system's rm, and would remove nothing but what the run made. */
bool waiver_is_own_cleanup(struct call *call, const char *file, const char *const *argv);
