/* The process that masks a command's output on its way to the agent. */
#pragma once

#include "policy/config/policy.h"

enum { RELAYED_STREAMS = 2 };

struct relay_plan {
    const struct policy *policy;
    const char *const *environment; /* the command's, or NULL if it has nothing that ours lacks */
    int sources[RELAYED_STREAMS];   /* what goes to our stdout and stderr; the second may be -1 */
    bool is_terminal;               /* the first is a terminal's master, which gets our stdin in turn */
    /*
     * Brings a bool when the command has ended: whether background jobs may remain. The relay then passes on
     * all that was written, and ends too; or it answers with a byte, and stays for them.
     */
    int control;
    int opened_files;
};

_Noreturn void relay_run(const struct relay_plan *plan);
