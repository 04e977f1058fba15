/* Turns recorded asks into the rules that would have answered them: one for each unit, as "Always allow"
 * grants. */
#pragma once

#include "policy/config/policy.h"
#include "supervisor/audit/read/query.h"

/* Prints a config that only appends rules, and tells on stderr which asks it leaves out and why. */
void suggest_print(struct log_query *query, const struct policy *policy);
