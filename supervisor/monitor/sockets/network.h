/* What a run knows about sockets and hosts. Threads share it. */
#pragma once

#include <stdatomic.h>

#include "policy/base/arena.h"
#include "policy/config/policy.h"
#include "supervisor/helpers/helper.h"
#include "supervisor/monitor/sockets/state/copies.h"
#include "supervisor/monitor/sockets/state/host_names.h"
#include "supervisor/monitor/sockets/state/listeners.h"
#include "supervisor/monitor/sockets/state/live_sockets.h"
#include "supervisor/monitor/sockets/state/upstream.h"

struct network {
    int landlock_abi;
    bool allows_all; /* the policy allows every host */
    bool open;       /* and the run has no tokens, so nobody need see where a connection leads */
    /*
     * Landlock refuses a process of the run every destination that would have to be judged. The kernel may
     * then run a call in the caller, since another thread gains nothing by changing its arguments.
     */
    bool landlock_suffices;
    bool has_getfd;                       /* pidfd_getfd works; without it, `copies` is used */
    atomic_bool shares_descriptors;       /* two processes of the run may have one descriptor table */
    struct live_sockets abstract_sockets; /* those that the run has bound, by the hash of type and name */
    struct live_sockets agent_ports;      /* those that a confined agent listens on, by port */
    struct socket_copies copies;
    struct host_names host_names;
    struct listeners listeners;
    struct upstream upstream;
    struct helper helper;
};

static inline struct network *network_of(const struct call *call) {
    return call->plan->network;
}

/* Adds the RUN_ facts that follow from the policy and the host to `variant`. */
struct network *network_new(struct arena *arena, const struct policy *policy, int landlock_abi,
                            unsigned *variant);
/* For a run with tokens, before it starts: has connections and look-ups come to the monitor in any case. */
void network_watch(struct network *network, unsigned *variant);
/* Opens the run's proxy. Returns its host:port, or NULL if the network is `open` or there is no loopback. */
const char *network_open_proxy(struct network *network, struct arena *arena, const char *const *environment);
/* Ends the helpers that the run has started, and waits until they are gone. */
void network_stop_helpers(const struct run_plan *plan);
