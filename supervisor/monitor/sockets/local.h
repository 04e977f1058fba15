/* Unix sockets. To reach one is to write its path, or "@name" for an abstract one. */
#pragma once

#include "supervisor/monitor/sockets/socket.h"
#include "supervisor/monitor/sockets/state/address.h"

/*
 * Judges a destination, and rewrites a path so that it leads to the very socket that was judged. Returns 0,
 * -errno or NEEDS_PROMPT. `ret_own` tells whether the run made that socket.
 */
int local_permit(struct call *call, const struct socket *socket, struct address *address, bool *ret_own);
/* Whether a path is that of a look-up service which the run does without. glibc probes one on many a start.
 */
bool local_is_absent_resolver(const struct call *call, const char *path);
/* Binds a Unix socket for the caller. */
int local_bind(struct call *call, const struct socket *socket, const struct address *address);
