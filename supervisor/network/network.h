/* What a run knows about sockets and hosts. Threads share it. */
#pragma once

#include <stdatomic.h>

#include "policy/base/arena.h"
#include "policy/policy.h"
#include "supervisor/network/sockets/custody.h"
#include "supervisor/network/sockets/watch.h"

struct network {
    int landlock_abi;
    bool open; /* the policy allows every host */
    /* Landlock refuses every destination that must be judged, so a call may go ahead with any arguments. */
    bool fenced;
    bool borrows;                   /* pidfd_getfd works; without it, sockets are kept in custody */
    atomic_bool shares_descriptors; /* two processes of the run may have one descriptor table */
    struct watch watch;
    struct custody custody;
};

/* Adds the RUN_ facts that follow from the policy and the host to `variant`. */
struct network *network_new(struct arena *arena, const struct policy *policy, int landlock_abi,
                            unsigned *variant);
