/* Runs an agent confined, with all that it starts; docs/architecture.md has the processes. */
#pragma once

#include "supervisor/confine/confinement.h"
#include "supervisor/confine/screen.h"

/* A confined agent that has been started. */
struct confined_agent {
    pid_t starter;
    int control;
    struct screen screen;
};

/* Finds the agent's program and profile, and arranges its launch. -ENOENT if there is no such program. */
int confine_prepare(struct confinement *confinement, struct arena *arena, struct error *error);
/* This forks, so the process must have one thread. `private_fd` is closed in the forks. */
int confine_start(const struct confinement *confinement, int private_fd, struct confined_agent *ret_agent,
                  struct error *error);
/* Stands in for the agent until it ends, and returns its exit status. */
int confine_wait(const struct confined_agent *agent);
/* Once no prompt is open: restores the terminal if the agent could not. */
void confine_end(struct confined_agent *agent, int status);
