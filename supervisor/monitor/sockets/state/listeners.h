/*
 * The supervisor's own sockets on loopback, at which the run's proxy and resolver, and tokens' hosts, are
 * served. Any process of the machine can connect to them. So when the supervisor connects a socket of the run
 * to one, it notes the socket's port, and it serves no other port. That keeps other runs from using this
 * one's approvals.
 */
#pragma once

#include "supervisor/monitor/sockets/state/address.h"

/* Who will connect from one port, and what for. */
struct expected_client {
    pid_t pid;
    /* What it meant to reach. Both have the length 0 if it wants the proxy. */
    struct address resolver;
    struct address server; /* a token's host, or the user's own proxy */
    bool is_proxy;
    int dialing; /* the supervisor's own connection to that server, or -1 */
};

struct listener {
    int type; /* SOCK_STREAM or SOCK_DGRAM */
    int socket;
    struct address address;            /* of length 0 until it is open */
    struct expected_client **expected; /* by port; NULL until a thread accepts clients */
    const struct run_plan *plan;       /* set along with `expected`, for that thread */
    struct shared *shared;
};

/* A zeroed one has nothing open. */
struct listeners {
    pthread_mutex_t lock;
    struct listener stream;   /* the proxy, tokens' hosts, and DNS over TCP */
    struct listener datagram; /* DNS over UDP */
    unsigned proxy_port;
    atomic_int client_count; /* being served now */
};

/* Binds a listener to a free port, unless it is open already. Returns 0 or -errno. */
int listener_open(struct listener *listener, int type);
/* Opens the proxy's listener. No thread accepts on it until the first use. Returns its port or -errno. */
int listeners_open_proxy(struct listeners *listeners);
bool listeners_is_proxy(const struct listeners *listeners, struct endpoint address);
