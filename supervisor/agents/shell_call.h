/* Reads the arguments that an agent gives a shell, and makes a run's request of them. */
#pragma once

#include "policy/base/error.h"
#include "supervisor/launch/run.h"

/* The text after a shell's -c, or NULL. `argv` starts with the shell's name. */
const char *shell_call_text(const char *const *argv);
/* For the arguments of `permwrap-bash` that follow its own options. */
struct run_request shell_call_of_bash(struct arena *arena, const char *const *arguments);
/* `given` is the value of PERMWRAP_TIMEOUT, or NULL. */
int shell_call_limit_time(struct run_request *request, const char *given, struct error *error);
