/* Totals, and the most frequent commands, external directories, refusals and prompts. */
#pragma once

#include "supervisor/audit/read/query.h"

/* Its memory does not grow with the number of different values. Returns the number of records. */
size_t summary_print(struct log_query *query, bool as_json);
