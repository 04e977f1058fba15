/* Gives a known agent permwrap's hook or plugin for one launch, and changes none of its files. */
#pragma once

#include "policy/base/error.h"
#include "supervisor/confine/confinement.h"

/* Adds to the agent's `argv` and `variables`. */
int arrange_launch(struct confinement *confinement, struct arena *arena, struct error *error);
