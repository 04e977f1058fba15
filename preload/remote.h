/* The preload engine: the shim sends each call to the supervisor, since the kernel traps none. */
#pragma once

#include <limits.h>

/* The supervisor allows the call, and the caller is to make it. */
#define REMOTE_PROCEED LONG_MAX

/* Returns a value, a new descriptor, -errno or REMOTE_PROCEED. */
long remote_call(long number, long a, long b, long c, long d, long e);
/* Makes one of the prctl calls that only the supervisor knows, under either engine. Sets errno. */
int shim_prctl(int option, long a, long b, long c);
