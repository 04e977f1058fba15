/* Turns the ruling on an agent's tool call into a yes or a no: asks if need be, and logs. */
#pragma once

#include "policy/base/text.h"
#include "policy/decide/judge/judge.h"
#include "supervisor/context/options.h"

struct tool_approval {
    const struct judge *judge;
    const struct options *options;
    const struct ruling *ruling;
    const struct decision *protected_file; /* a file that a search must not read, from search_gate_judge */
    const char *summary;                   /* the call in words, for the prompt and the log */
    const char *session;                   /* for the log, if it is not that of this process */
    const char *agent;                     /* its name, if the caller knows it */
    int gone_fd;                           /* as in struct question */
    long longest_wait_ms;                  /* 0 leaves it to the policy */
};

/* APPROVAL_NOBODY is a refusal for want of anyone to ask. */
enum approval_result { APPROVAL_REFUSED, APPROVAL_NOBODY, APPROVAL_ALLOWED };

/* Unless the call is allowed, adds the line that explains why, ready to be shown. */
enum approval_result tool_approval_obtain(const struct tool_approval *approval, struct text *refusal);
