/* The ids and capabilities that the kernel checks file access against. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "policy/base/arena.h"

struct identity {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    size_t group_count;
    uint64_t capabilities;
};

/* Gives up the capabilities that lead around file rules. Returns 1 if ids can still change, 0 or -errno. */
int identity_limit(void);
int identity_read(struct arena *arena, pid_t tid, struct identity *ret_identity);
/* From now on the calling thread, and no other, opens files as this identity. */
int identity_assume(const struct identity *identity);
/* Makes the ids that the calling thread has assumed its only ones, for good. A socket's peer sees those. */
int identity_settle(void);
