/* Guards what a repository's configs and hooks name: included configs, hook folders and scripts. */
#pragma once

#include "policy/knowledge/guards/guards.h"

/* All three are real paths. */
struct git_repository {
    const char *tree; /* NULL if it is bare, or if only its config can tell */
    const char *git_dir;
    const char *common_dir;
};

/* The repository that `tree`/.git leads to. It need not be valid. */
struct git_repository git_repository_of_tree(struct arena *arena, const char *tree);
struct git_repository git_repository_at(struct arena *arena, const char *git_dir);

/* For any repository but the project's own. If something cannot be read, all of its work tree is guarded. */
void git_survey_nested(struct guards *guards, const struct git_repository *repository);
/* For the project's repository, its submodules and the user's configs. */
void git_survey_project(struct guards *guards);
/* For a saved approval. While it stands, a command could unset its key, change the script and set it again.
 */
void git_survey_approval(struct guards *guards, const char *approval);
