/* The few things that a session does for its confined agent outside any sandbox. */
#pragma once

#include "supervisor/confine/confinement.h"
#include "supervisor/handover/request.h"

/* Whether the program is permwrap's own hook or `serve`. */
bool services_is_subcommand(struct arena *arena, const struct handed_program *program);
/*
 * False unless the program is one of those, or opens the agent's login page. None of those
 * gets an option or the environment from the agent.
 */
bool services_run(const struct confinement *confinement, struct arena *arena,
                  const struct handed_program *program, int *ret_status);
