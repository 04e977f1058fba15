/* Accepts clients at the loopback listeners, and gives each a thread that serves it. */
#pragma once

#include "supervisor/monitor/sockets/socket.h"
#include "supervisor/monitor/sockets/state/listeners.h"

/*
 * Changes the `address` that the caller wants to connect to into that of a loopback listener, and has the
 * listener expect this socket. It takes over the client's `dialing`. Returns 0 or -errno.
 */
int clients_redirect(struct call *call, const struct socket *socket, struct address *address,
                     struct expected_client client);
