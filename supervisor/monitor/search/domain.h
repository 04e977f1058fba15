/* Works out the Landlock domain of a search: its operands without the protected files, and what it loads. */
#pragma once

#include "supervisor/monitor/call/call.h"
#include "supervisor/monitor/search/search.h"

/*
 * Fills in the trees, the protected files and the ruleset. `call` is the exec as the searcher would make it,
 * with the search's arena. False unless Landlock then gives each open the answer that a trap would, and that
 * saves time.
 */
bool search_plan_domain(struct search *search, struct call *call, const char *cwd);
/* A first guess, from the command line alone. */
bool search_may_pay(const struct search_request *request);
