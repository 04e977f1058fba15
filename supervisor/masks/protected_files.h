/* Finds the project's files that the policy keeps from being read freely. */
#pragma once

#include "policy/config/policy.h"

/* Whether a `path` rule other than a catch-all asks about reading it or denies that, approved or not. */
bool file_is_protected(const struct policy *policy, struct arena *arena, const char *real);
/*
 * NULL-terminated, and a file may come twice. The top of the project and the working directory are read anew.
 * For the rest of a large project, a list is kept for a minute.
 */
const char *const *protected_files(const struct policy *policy, struct arena *arena);
