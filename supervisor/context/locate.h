/* Finds the places that a command works with, from the options and the environment. */
#pragma once

#include "policy/base/arena.h"
#include "supervisor/context/options.h"

/* The project is --project, else $PERMWRAP_PROJECT, else the agent's own, else the working directory. */
int locate_places(struct places *places, struct arena *arena, const struct options *options,
                  struct error *error);
/* locate_places, then policy_load; warnings go to stderr. */
int locate_policy(struct arena *arena, const struct options *options, struct policy **ret_policy,
                  struct error *error);
