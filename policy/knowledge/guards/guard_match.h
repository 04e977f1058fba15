/* Whether one guard covers a path. */
#pragma once

#include <stdint.h>

#include "policy/knowledge/guards/guards.h"

/* A real path or an abstract socket's name, prepared once for all the guards. */
struct guard_query {
    const struct places *places;
    const char *real;
    size_t length;
    const char *inside; /* its part below the project, or NULL */
    uint64_t initials;  /* a bit for each of its components, by how that starts */
};

struct guard_query guard_query_for(const struct places *places, const char *real);
/* A bit that is among the `initials` of every path that the guard covers, or 0. It rules most guards out. */
uint64_t guard_initial(const char *guard_path);
/*
 * Most files of the project are far from any guard, and keys tell that without going through them all. A
 * guard covers such a file only if one of the names on its path below the project has the guard's key.
 */
enum { GUARD_KEYS = 4096, GUARD_KEYLESS = -1, GUARD_NOT_IN_PROJECT = -2 };
int guard_project_key(const struct guard *guard, const struct places *places);
int guard_name_key(const char *name);
/* How many bytes of the path a rule must spell out to name the guard, or 0 if the guard does not cover it. */
size_t guard_match(const struct guard *guard, const struct guard_query *query);
/* Whether floating guards are off for what follows `end` in a real path, because packages are unpacked there.
 */
bool guard_is_off_after(const struct places *places, const char *real, const char *end);
/* What follows the root of an agent's work tree in a real path: "" or "/...". NULL for a path in none. */
const char *guard_after_agent_worktree(const struct places *places, const char *real);
