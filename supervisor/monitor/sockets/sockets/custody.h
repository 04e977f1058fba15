/*
 * Where pidfd_getfd is refused, as in Docker, the supervisor makes a run's sockets and keeps a copy of each
 * for as long as it may have to aim it: a stream until it connects or listens, any other until it is closed.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

#include "supervisor/kernel/hash_set.h"
#include "supervisor/monitor/channel/channel.h"

struct call;

struct kept_socket {
    int fd;
    uint64_t inode;
    struct request origin; /* the call that made it, until it has had its reply */
    bool missed;           /* the last sweep found no holder */
};

/* A zeroed custody is empty. */
struct custody {
    pthread_mutex_t lock;
    const struct channel *channel;
    struct kept_socket *kept;
    size_t count;
    bool sweeping;
    struct hash_set datagrams; /* by inode: the sockets that a message can aim */
    struct request *passing;   /* sends that were let through, and may not have picked their socket yet */
    size_t passing_count;
};

/* Keeps a copy of a new socket. Returns 0 or -errno. */
int custody_keep(struct call *call, int socket, bool is_datagram);
/* A copy of a kept socket, or -1. */
int custody_find(struct custody *custody, uint64_t inode);
void custody_release(struct custody *custody, uint64_t inode);
/* Closes the copies of what the run has closed, which frees their ports and names. */
void custody_sweep(struct call *call);
/* Whether a send may go ahead unjudged, because the run has no socket that it could aim. */
bool custody_lets_pass(struct call *call, bool sweeps_first);
