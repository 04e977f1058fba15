/* Resolves a path one name at a time, for when the kernel would see the supervisor in /proc/self. */
#pragma once

#include "supervisor/broker/resolve.h"

/* Sets `fd` and `by_descriptor`, or under RESOLVE_CREATING perhaps `parent` and `name`. */
int walk(struct call *call, int base, const char *path, unsigned how, uint64_t limits, struct target *target);
/* The number in a real path of the form /proc/PID or /proc/PID/..., else 0. */
pid_t walk_proc_pid(const char *real);
