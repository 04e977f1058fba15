/* Turns rules into decisions, for the winner and for those that it overrode. */
#pragma once

#include "policy/rules/ruleset.h"

/* What `entry` decides about the surface, access and value of `about`. */
struct decision trace_decision(const struct decision *about, const struct entry *entry);
/* The chain of rules that also match but come before `winner`, or that it replaced; strongest first. */
const struct decision *trace_losers(struct arena *arena, const struct ruleset *rules,
                                    const struct query *query, const char *const *values,
                                    const struct rule *winner, const struct decision *about);
