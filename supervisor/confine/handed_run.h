/* Starts a program that a confined agent has handed over, in the place and with the descriptors that it
 * chose. */
#pragma once

#include "supervisor/confine/confinement.h"
#include "supervisor/handover/request.h"

/* In a fork of the starter. Returns an exit status, unless it ends this process as run_command does. */
int handed_run(const struct confinement *confinement, pid_t stand_in, int setup, int agent_ports);
