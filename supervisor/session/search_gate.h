/* An agent's search tool reads a whole folder by itself. This keeps it out of the files that it may not read.
 */
#pragma once

#include "supervisor/session/tool_gate.h"

struct search_verdict {
    const char *glob;                /* the ripgrep glob that the search must use, or NULL */
    const struct decision *obstacle; /* a protected file that it would read all the same, or NULL */
};

/*
 * A grep's `glob` says which files to search. One without it is narrowed, if the agent `takes_exclusions`.
 * Any other tool passes.
 */
struct search_verdict search_gate_judge(const struct judge *judge, const struct tool_call *call,
                                        bool takes_exclusions);
