/* An agent's search tool reads a whole folder by itself. This keeps it out of the files that it may not read.
 */
#pragma once

#include "supervisor/session/tool_gate.h"

/*
 * `call` is a grep whose `glob`, if any, names the files to search. A search without one is narrowed, if the
 * agent `takes_exclusions`: the result is then the ripgrep glob to use, and otherwise NULL. A search that
 * would still reach a protected file is denied.
 */
const char *search_gate_judge(const struct judge *judge, const struct tool_call *call, bool takes_exclusions,
                              struct ruling *ruling);
