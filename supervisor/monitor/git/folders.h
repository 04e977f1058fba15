/*
 * Reviews whole folders whose files come to steer git without being written. Each such file is replaced by a
 * copy of what was judged, since a writer may still have it open, or have given it a second name.
 */
#pragma once

#include "supervisor/monitor/git/review.h"

/* A folder is about to be renamed. It is walked only if that can change what git makes of it. */
int git_review_move(struct git_review *review, const char *from, const struct git_entry *to);
/* A folder is about to gain the last entry that a git directory needs. */
int git_review_new_git_dir(struct git_review *review, const char *folder);
/* A temporary folder is about to be guarded. */
int git_review_unguarded(struct git_review *review, const char *folder);
/* The work trees that point to `git_dir` are about to get the config and hooks in `common_dir`. */
int git_review_trees_of(struct git_review *review, const char *git_dir, const char *common_dir);
