/* Finds a group's last matching rule without trying them all: forms are filed under their first or last
 * bytes. */
#pragma once

#include "policy/rules/ruleset.h"

const struct rule_index *index_build(struct arena *arena, const struct group *group);
/* The last rule that matches the value and comes after `best`, or else `best`, which may be NULL. */
const struct rule *index_last(const struct rule_index *index, const struct query *query, const char *value,
                              const struct rule *best);
/* Whether one form of a rule answers the query. */
bool index_fits(const struct rule *rule, const struct form *form, const struct query *query,
                const char *value);
