/* Resolves a path one name at a time, for when the kernel would see the supervisor in /proc/self. */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* Sets `fd` and `by_descriptor`, or under RESOLVE_CREATING perhaps `parent` and `name`. */
int walk(struct call *call, int base, const char *path, unsigned how, uint64_t limits, struct target *target);
