/* The confined agent's own run. */
#pragma once

#include "supervisor/confine/confinement.h"

/* `starter` takes the programs that the agent starts. Returns as run_command does. */
int agent_run(const struct confinement *confinement, int starter, int agent_ports);
