/* Opens that can block: of a FIFO, a serial line, or a file on which another process has a lease. */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* A zeroed one is empty. */
struct blocking_opens {
    pthread_mutex_t lock;
    struct blocking_open *waiting;
    atomic_bool has_leases; /* a process of the run has taken one */
};

/* From now on an open of an ordinary file may have to wait for the holder of a lease. */
void blocking_open_expect_leases(struct call *call);
/*
 * Opens a file that has been judged, and waits if the caller's own open would. Returns a descriptor, -errno
 * or CALL_RETRY. It may close the call's handles, those of `target` included.
 */
long blocking_open(struct call *call, const struct target *target, int flags);
