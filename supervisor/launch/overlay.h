/* Gives a program that a confined agent starts the environment that the agent chose for it. */
#pragma once

#include "supervisor/launch/environment.h"

/*
 * `own` is what the run would give a command by itself, and `chosen` is as in struct handed_program. Only the
 * command gets the result: the supervisor goes on trusting the session's environment alone.
 */
struct environment overlay_environment(const struct environment *own, const struct run_plan *plan,
                                       const char *const *chosen);
/* For the agent's own run: puts back the secrets that commands do not get, and its SHELL. */
void overlay_keep_agents_own(struct environment *environment);
