/* Looks at the place that a setting sends git to: a git directory, a work tree or a remote on this machine.
 */
#pragma once

#include "supervisor/monitor/git/review.h"

/* Whether git_follow needs to know if the setting is new. */
bool git_follows(const struct git_setting *setting);
/* Sets `leads_astray`, and adds to the review's links. Returns 0, -errno or NEEDS_PROMPT. */
int git_follow(struct git_review *review, const struct git_entry *entry, struct git_setting *setting,
               bool is_new);
