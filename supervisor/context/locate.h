/* Finds the places that a command works with, from the options and the environment. */
#pragma once

#include "policy/base/arena.h"
#include "supervisor/context/options.h"

#define PROJECT_VARIABLE "PERMWRAP_PROJECT"

/* The project is --project, else $PERMWRAP_PROJECT, else the agent's own, else the working directory. */
int locate_places(struct places *places, struct arena *arena, const struct options *options,
                  struct error *error);
/* The `project_key` of a real path. */
const char *locate_project_key(struct arena *arena, const char *project);
/* Puts the project's TMPDIR, and what lies beside it, in `folder`. */
void locate_temp_in(struct places *places, struct arena *arena, const char *folder);
/* The folder that stands in for one in /tmp where that cannot be used. */
const char *locate_spare_temp(const struct places *places, struct arena *arena);
void locate_report_warnings(const struct policy *policy);
/* policy_load; warnings go to stderr. `places` must outlive the policy. */
int locate_policy_at(const struct places *places, const struct options *options, struct policy **ret_policy,
                     struct error *error);
/* locate_places, then locate_policy_at. */
int locate_policy(struct arena *arena, const struct options *options, struct policy **ret_policy,
                  struct error *error);
