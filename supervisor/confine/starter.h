/*
 * The starter is the process of a confining session that forks every run: first the agent's, and then one for
 * each program that the agent's monitor hands over. It has one thread, so that it can fork. It passes each
 * stand-in's signals to its run, and tells it how the run ended. The session stands in for the agent's run.
 */
#pragma once

#include <signal.h>

#include "supervisor/confine/confinement.h"
#include "supervisor/confine/screen.h"

/*
 * In a fork of the session, which has the other end of `control`. The agent gets the signal `mask`. If the
 * session dies before the agent has ended, this kills all that it has started and restores the screen.
 */
_Noreturn void starter_serve(const struct confinement *confinement, int control, const sigset_t *mask,
                             const struct screen *screen);
