/* Finds the project's files that the policy keeps from being read freely. */
#pragma once

#include "policy/config/policy.h"

/* Whether a `path` rule other than a catch-all asks about reading it or denies that, approved or not. */
bool file_is_protected(const struct policy *policy, struct arena *arena, const char *real);
/* NULL-terminated: those near the top of the project, in the working directory, and remembered. */
const char *const *protected_files(const struct policy *policy, struct arena *arena);
/* For as long as it exists. */
void protected_file_remember(const struct policy *policy, struct arena *arena, const char *real);
/* NULL unless it is a regular file of up to 256 KiB. */
const char *protected_file_text(struct arena *arena, const char *path);
