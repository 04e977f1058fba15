/* Tells whether a socket still exists, wherever it is, without keeping it open. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed one is empty. */
struct live_sockets {
    pthread_mutex_t lock;
    bool started;
    int epoll;
};

/* Returns 0 or -errno. Several sockets may have one hash. */
int live_sockets_add(struct live_sockets *live, int socket, uint64_t hash);
/* Returns 1 if a socket with this hash exists, 0 if none does, or -errno. */
int live_sockets_has(struct live_sockets *live, uint64_t hash);
/* Whether there may be any at all. */
bool live_sockets_any(struct live_sockets *live);
