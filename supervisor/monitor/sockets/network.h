/* What a run knows about sockets and hosts. Threads share it. */
#pragma once

#include <stdatomic.h>

#include "policy/base/arena.h"
#include "policy/config/policy.h"
#include "supervisor/monitor/sockets/doors.h"
#include "supervisor/monitor/sockets/hosts/book.h"
#include "supervisor/monitor/sockets/proxy/upstream.h"
#include "supervisor/monitor/sockets/sockets/custody.h"
#include "supervisor/monitor/sockets/sockets/watch.h"

struct network {
    int landlock_abi;
    bool open; /* the policy allows every host */
    /* Landlock refuses every destination that must be judged, so a call may go ahead with any arguments. */
    bool fenced;
    bool borrows;                   /* pidfd_getfd works; without it, sockets are kept in custody */
    atomic_bool shares_descriptors; /* two processes of the run may have one descriptor table */
    struct watch watch;
    struct custody custody;
    struct book book;
    struct doors doors;
    struct upstream upstream;
};

static inline struct network *network_of(const struct call *call) {
    return call->plan->network;
}

/* Adds the RUN_ facts that follow from the policy and the host to `variant`. */
struct network *network_new(struct arena *arena, const struct policy *policy, int landlock_abi,
                            unsigned *variant);
/* Opens the run's proxy. Returns its host:port, or NULL if every host is allowed or there is no loopback. */
const char *network_open_proxy(struct network *network, struct arena *arena, const char *const *environment);
