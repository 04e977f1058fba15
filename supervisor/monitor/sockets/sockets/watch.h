/* Tells whether a socket still exists, wherever it is, without keeping it open. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed watch is empty. */
struct watch {
    pthread_mutex_t lock;
    bool started;
    int epoll;
};

/* Returns 0 or -errno. Several sockets may have one hash. */
int watch_add(struct watch *watch, int socket, uint64_t hash);
/* Returns 1 if a socket with this hash exists, 0 if none does, or -errno. */
int watch_has(struct watch *watch, uint64_t hash);
