/* Runs a planned search, and decides whether what it printed may be passed on. */
#pragma once

#include "supervisor/monitor/search/search.h"

/* Returns once the stand-in has been sent the result, or the order to run the search again with traps. */
void search_deliver(struct search *search);
