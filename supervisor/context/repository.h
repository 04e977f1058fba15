/* Finds the git repository around a project. An earlier command may have forged any file that it reads. */
#pragma once

#include "policy/base/arena.h"
#include "policy/base/places.h"

/* Sets `work_tree`, `git_dir` and `git_common_dir`, or leaves them NULL. */
void locate_repository(struct places *places, struct arena *arena);
