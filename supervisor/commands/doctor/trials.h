/* The self-test: real runs on scratch files, which try what must work and what must not. */
#pragma once

#include "supervisor/context/options.h"

/* Prints a line for each trial, and returns how many failed. */
int trials_run(const struct places *places, enum engine engine);
/* Inside such a run: makes one trial's syscall, past the shim. Returns 0 if the call went through. */
int trials_try(const char *name);
