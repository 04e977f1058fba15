/* The guards that every run starts with. */
#pragma once

#include "policy/knowledge/guards/guards.h"

/*
 * `policy_files` is NULL-terminated: every file that policy was or could have been read from. `anchors` are
 * the symlinks that ask and deny rules were resolved through.
 */
void standard_guards_add(struct guards *guards, const char *const *policy_files,
                         const struct path_links *anchors);
