/* An agent's search tool reads a whole folder by itself. This keeps it out of the files that it may not read.
 */
#pragma once

#include "supervisor/session/tool_gate.h"

struct search_verdict {
    const char *glob;                      /* the ripgrep glob that the search must use, or NULL */
    const struct decision *protected_file; /* a protected file that it would read all the same, or NULL */
};

/*
 * Judges a call of the `grep` tool; any other tool passes. If the call has no `glob` of its own and the
 * agent `takes_exclusions`, the verdict has a glob that leaves the protected files out.
 */
struct search_verdict search_gate_judge(const struct judge *judge, const struct tool_call *call,
                                        bool takes_exclusions);
