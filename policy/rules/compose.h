/* From a merged `permission` map to the default and the ruleset. */
#pragma once

#include "policy/rules/ruleset.h"

/* `permission["*"]` if it is an action, else ask. */
struct entry compose_fallback(const struct permission *merged);
/* The default for `network` and the MCP baseline, then the configured rules. `scopes` are those merged. */
struct ruleset compose_rules(struct arena *arena, const struct places *places,
                             const struct permission *merged, const struct permission *scopes, size_t count);
