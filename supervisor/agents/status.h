/* Whether each agent is really wrapped. */
#pragma once

#include "policy/base/places.h"
#include "policy/base/text.h"
#include "policy/knowledge/agents.h"

enum wrapping {
    WRAPPING_ABSENT,     /* the agent was never used here */
    WRAPPING_NOT_SET_UP, /* it runs without permwrap */
    WRAPPING_BROKEN,     /* it was set up, but something is missing, stale or switched off */
    WRAPPING_NOT_HERE,   /* it is set up, but ignores that in the working directory */
    WRAPPING_WHOLE,
};

/* Adds what was found to `detail`, with the remedy: one sentence, not yet escaped. */
enum wrapping agent_status(const struct places *places, const struct agent *agent, struct text *detail);
/* Whether the agent's own files name permwrap's hooks or plugin, which it will try to use. */
bool agent_has_own_hook(const struct places *places, const struct agent *agent);
/* Adds a line for each agent that tells what `permwrap AGENT` would do. */
void agents_report_confined(const struct places *places, struct text *lines);
/* Adds a line for each agent, "  NAME: ...", ready to be shown. Returns how many are WRAPPING_BROKEN. */
int agents_report(const struct places *places, struct text *lines);
