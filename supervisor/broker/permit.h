/* Decides whether a call may read or write a resolved file. */
#pragma once

#include "supervisor/broker/resolve.h"

/* The policy's answer about one access, before any approval. */
struct verdict {
    struct ruling ruling;
    bool quiet;
    bool external; /* its use goes into the log */
};

struct verdict permit_weigh(struct call *call, const struct target *target, unsigned access);
/* These return 0, -errno or CALL_ASK. */
int permit_verdict(struct call *call, const struct verdict *verdict);
/* For one access or both. What the kernel would refuse anyway fails as it would, without a prompt. */
int permit(struct call *call, const struct target *target, unsigned access);
/* A symlink decides what every name below its own leads to, so changing it writes the guarded ones. */
int permit_names_below(struct call *call, const struct target *target);
/* The name itself too. */
int permit_with_names_below(struct call *call, const struct target *target);
/* Whether reading a real path needs nothing more: it is in a tree of the baseline, and no rule names it. */
bool permit_is_plain_system_read(struct call *call, const char *real);
