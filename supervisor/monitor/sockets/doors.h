/*
 * The supervisor's own sockets on loopback, behind which are the proxy and the resolver. Only a socket that
 * the supervisor itself has aimed at a door gets in, so no other run can use this one's approvals.
 */
#pragma once

#include "supervisor/monitor/sockets/dns/packet.h"
#include "supervisor/monitor/sockets/sockets/address.h"
#include "supervisor/monitor/sockets/sockets/socket.h"

/* Who is expected from one local port. */
struct guest {
    pid_t pid;
    struct address resolver; /* that it meant to reach; of length 0 if it wants the proxy */
};

struct door {
    const struct run_plan *plan;
    struct ancestry *ancestry;
    int type;
    int socket;
    struct address address; /* of length 0 until it is open */
    struct guest **guests;  /* by port, once it is attended */
};

/* Zeroed doors are shut. */
struct doors {
    pthread_mutex_t lock;
    struct door stream;
    struct door datagram;
    unsigned proxy_port;
    atomic_int visits;
};

/* One connection or datagram, which a thread of its own serves. */
struct visit {
    struct guest guest;
    int socket;
    struct address from;
    unsigned char datagram[DNS_LONGEST_QUERY];
    size_t datagram_length;
    struct arena arena;
    struct authorization auth;
};

/* Opens the door for streams, without attending it yet. Returns its port or -errno. */
int doors_open_proxy(struct doors *doors);
bool doors_is_proxy(const struct doors *doors, struct endpoint address);
/* Expects the caller's socket, and changes `address` to the door's. Returns 0 or -errno. */
int doors_admit(struct call *call, const struct socket *socket, struct address *address, bool for_resolver);
/* Runs a judgement for a guest, with any prompt and explanation. Returns 0 or -errno. */
int visit_permit(struct visit *visit, int (*permit)(struct authorization *auth, const void *argument),
                 const void *argument);
