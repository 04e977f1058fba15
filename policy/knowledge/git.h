/* How git starts its own parts. The folder git/ has the files that steer it. */
#pragma once

#include <stdbool.h>

#include "policy/base/arena.h"

/* git takes its subcommand from a dashed argv[0]. This turns `git-push a` into `git push a`, and keeps
 * others. */
const char *const *git_plain_argv(struct arena *arena, const char *real, const char *const *argv);

/* What it means that one git subcommand starts another. */
enum git_step {
    GIT_STEP_USERS,    /* the user's own command, from an alias or `submodule foreach`: every rule applies */
    GIT_STEP_HELPER,   /* a part of the outer command: it need not be asked about again */
    GIT_STEP_HARMLESS, /* a part that does not do what a rule against the inner command is meant to stop */
};
enum git_step git_step_kind(const char *outer, const char *inner);
/* Whether a subcommand is the far side of a fetch or a push, which git starts through a shell. */
bool git_serves_transfers(const char *subcommand);
