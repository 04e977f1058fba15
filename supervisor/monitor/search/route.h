/*
 * Searches without traps. The searcher runs outside the run's filter, in a Landlock domain that lacks the
 * protected files, and its output is held back until it is certain that no name in the tree has changed.
 */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/*
 * For an exec of `file` that has been allowed, and recorded as `program`. If it is a search that this route
 * suits, this answers the call, and the caller becomes a stand-in.
 */
void search_route_exec(struct call *call, const struct target *file, struct program *program);
/* Whether an exec is that of a stand-in, or its return to the searcher. Both have been judged already. */
bool search_route_expects(struct call *call, const struct target *file, const char *const *argv);
/* Gives a stand-in the socket for its result. */
long handle_search(struct call *call);
