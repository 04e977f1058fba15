/*
 * Most opens read an ordinary file that the policy plainly allows. Such a file is judged by its name and then
 * opened by that same name with symlinks forbidden, which takes half the time of going through a handle.
 */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* A zeroed one is empty. */
struct plain_reads {
    _Atomic uint64_t allowed[1024]; /* hashes of system files that have been allowed outright */
};

/* Returns a descriptor or -ENOENT; or CALL_RETRY if the open is not of that kind, and nothing was done. */
long plain_read_open(struct call *call, int flags);
/* The call has opened `file` through a handle. A system file need not go that way again until it changes. */
void plain_read_learn(struct call *call, int flags, const struct target *file);
