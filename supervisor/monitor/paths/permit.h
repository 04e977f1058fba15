/* Has the policy decide whether a call may read or write a resolved file, and applies the answer. */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* The policy's answer about one access, before any approval. */
struct verdict {
    struct ruling ruling;
    bool quiet;
    bool external; /* its use goes into the log */
};

struct verdict permit_weigh(struct call *call, const struct target *target, unsigned access);
/* These return 0, -errno or NEEDS_PROMPT. */
int permit_verdict(struct call *call, const struct verdict *verdict);
/* For a file that a search has come across, which is skipped rather than asked about. */
int permit_as_search(struct call *call, const struct verdict *verdict);
/* For one access or both. What the kernel would refuse anyway fails as it would, without a prompt. */
int permit(struct call *call, const struct target *target, unsigned access);
/* A symlink decides what every name below its own leads to, so changing it writes the guarded ones. */
int permit_names_below(struct call *call, const struct target *target);
/* The name itself too. */
int permit_with_names_below(struct call *call, const struct target *target);
