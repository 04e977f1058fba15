/*
 * A quick first test for those who go through a whole tree. Inside the project, decide_file allows reading
 * every path that is no suspect. A suspect still has to be put to it.
 */
#pragma once

#include <stdint.h>

#include "policy/base/table.h"
#include "policy/config/policy.h"

struct suspects {
    struct suspect_pattern {
        const char *wildcard;
        const char *part; /* that one name in every matching path holds */
    } * patterns;
    size_t count;
    struct table seen;
    uint64_t hash; /* the same for the same patterns */
};

struct suspects suspects_of_project(const struct policy *policy, struct arena *arena);
/* No path is a suspect unless this is true of its last name, or of the path of its folder. */
bool suspects_may_have_name(const struct suspects *suspects, const char *name);
bool suspects_have(const struct suspects *suspects, const char *real);

/* Whether a guard, or a rule that binds the baseline, may keep a process from reading something in a tree. */
bool suspects_lie_in_system_tree(const struct policy *policy, struct arena *arena, const char *real);
