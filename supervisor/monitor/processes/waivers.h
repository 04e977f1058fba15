/* When a command rule need not stop an exec that it matches. */
#pragma once

#include "supervisor/kernel/hash_set.h"
#include "supervisor/monitor/call/call.h"

/* A zeroed one is empty. */
struct waivers {
    struct hash_set approved; /* pairs of a program and a rule's pattern */
};

/* Whether the gate or an earlier prompt has approved this rule for this caller. */
bool waiver_is_approved(struct call *call, const struct decision *ask);
/* Has an approval cover the rule for all that a program starts itself. */
void waiver_remember(struct call *call, const struct decision *ask, const struct program *program);
/* Whether this is an installed rm, and would remove nothing but what the run made. */
bool waiver_is_own_cleanup(struct call *call, const char *file, const char *const *argv);
