/* Opens FIFOs, so that an open which its caller has left never passes for a peer. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct call;
struct fifo_opening;
struct target;

/* A zeroed one is empty. */
struct fifos {
    pthread_mutex_t lock;
    struct fifo_opening *waiting;
};

/* Opens a FIFO or a pipe. `waits` if that may block until a peer comes. Returns a descriptor or -errno. */
long fifo_open(struct call *call, const struct target *target, int flags, bool waits);
