/*
 * Finds the repositories around a path when it is about to be written, so that the project is never scanned.
 * Any thread may use it. All paths are real.
 */
#pragma once

#include "policy/discover/git/links.h"
#include "policy/knowledge/git/layout.h"
#include "policy/knowledge/guards/guards.h"
#include "policy/rules/grant.h"

/* The start of the name under which the supervisor prepares a file. No command may write under it. */
#define GIT_COPY_PREFIX ".permwrap-copy-"

struct git_tracker;

/* The saved approvals must outlive it. */
struct git_tracker *git_tracker_new(struct guards *guards, const struct grant *approvals, size_t count);
void git_tracker_free(struct git_tracker *tracker);

/* Adds the guards of the repositories above a path. A folder is looked at once, until git_tracker_forget. */
void git_tracker_survey(struct git_tracker *tracker, const char *real);
/* Repositories may have appeared or moved. */
void git_tracker_forget(struct git_tracker *tracker);

/* False for a temporary folder that no link leads into. */
bool git_tracker_guards(struct git_tracker *tracker, const char *folder);
/* Whether a guarded folder is named `.git`, or has what git needs. */
bool git_tracker_is_git_dir(struct git_tracker *tracker, struct arena *arena, const char *folder);
/* What a path is to git. Without `test`, git_tracker_is_git_dir decides. `ret_git_dir` may get NULL. */
enum git_file git_tracker_classify(struct git_tracker *tracker, struct arena *arena, const char *real,
                                   const struct git_dir_test *test, const char **ret_git_dir);
/* Whether a path lies in a git directory. It takes a look at each folder above, so git_tracker_classify never
 * yields GIT_FILE_INSIDE. */
bool git_tracker_is_inside(struct git_tracker *tracker, struct arena *arena, const char *real,
                           const struct git_dir_test *test);

/* A copy of the links that start or end at or below a path. */
struct git_links git_tracker_links(struct git_tracker *tracker, struct arena *arena, const char *real);
/*
 * As git_links_save, but only if that changes the record, or if it `announces` that a repository names other
 * files now. Every run of the project then surveys anew.
 */
int git_tracker_record(struct git_tracker *tracker, const char *replaced, const struct git_links *added,
                       bool announces);
