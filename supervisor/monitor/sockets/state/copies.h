/*
 * To connect or send for a caller, the supervisor needs a copy of the caller's socket. Where pidfd_getfd is
 * refused, as in Docker, it cannot take one. So it makes the run's sockets itself, and keeps a copy of each
 * while that can still be given a destination: a stream until it connects or listens, any other until the run
 * has closed it.
 */
#pragma once

#include "supervisor/kernel/hash_set.h"
#include "supervisor/monitor/call/call.h"
#include "supervisor/monitor/sockets/state/live_sockets.h"

struct kept_socket {
    int fd;
    uint64_t inode;
    struct request origin; /* the call that made it, until it has had its reply */
    bool missed;           /* the last sweep found no process of the run that holds it */
};

/* A zeroed one is empty. */
struct socket_copies {
    pthread_mutex_t lock;
    const struct channel *channel;
    struct kept_socket *kept;
    size_t count;
    bool sweeping; /* a thread is closing the copies of sockets that the run has closed */
    /* The sockets on which each message can name a destination: all that were made, and those still open. */
    struct hash_set datagram_inodes;
    struct live_sockets live_datagrams;
    /* Each thread's last unjudged send. The kernel may not have looked up its descriptor yet. */
    struct request *unjudged;
    size_t unjudged_count;
};

/* Keeps a copy of a new socket. Returns 0 or -errno. */
int copies_keep(struct socket_copies *copies, struct call *call, int socket, bool is_datagram);
/* A new descriptor for a kept socket, or -1. */
int copies_find(struct socket_copies *copies, uint64_t inode);
void copies_release(struct socket_copies *copies, uint64_t inode);
/* Closes the copies of what the run has closed, which frees their ports and names. */
void copies_sweep(struct socket_copies *copies, const struct call *call);
/*
 * Whether a send may go ahead unjudged. It may if the run has no datagram socket, since every other kind
 * ignores the address in a message.
 */
bool copies_allow_unjudged_send(struct socket_copies *copies, const struct call *call, bool sweeps_first);
