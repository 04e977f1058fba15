/* Opens FIFOs, so that an open which its caller has left never passes for a peer. */
#pragma once

#include <pthread.h>

struct call;
struct fifo_opening;
struct target;

/* A zeroed one is empty. */
struct fifos {
    pthread_mutex_t lock;
    struct fifo_opening *waiting;
};

/* Opens a FIFO or a pipe, and waits for a peer as the kernel would. Returns a descriptor or -errno. */
long fifo_open(struct call *call, const struct target *target, int flags);
