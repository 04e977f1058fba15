/* Opens FIFOs, so that an open which its caller has left never passes for a peer. */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

struct call;
struct fifo_opening;

/* A zeroed one is empty. */
struct fifos {
    pthread_mutex_t lock;
    struct fifo_opening *waiting;
};

/* Opens the FIFO behind `handle`, and waits for a peer if `flags` say so. Returns a descriptor or -errno. */
long fifo_open(struct call *call, int handle, const struct statx *info, int flags);
