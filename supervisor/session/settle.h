/* Turns the ruling on an agent's tool call into a yes or a no: asks if need be, and logs. */
#pragma once

#include "policy/base/text.h"
#include "policy/decide/judge.h"
#include "supervisor/context/options.h"

struct settlement {
    const struct judge *judge;
    const struct options *options;
    const struct ruling *ruling;
    const struct decision *obstacle; /* from search_gate_judge */
    const char *summary;             /* the call in words, for the prompt and the log */
    int gone_fd;                     /* as in struct question */
    long longest_wait_ms;            /* 0 leaves it to the policy */
};

enum settled { SETTLED_REFUSED, SETTLED_NOBODY, SETTLED_ALLOWED };

/* Unless the call is allowed, adds the line that explains why, ready to be shown. */
enum settled settle_call(const struct settlement *settlement, struct text *refusal);
