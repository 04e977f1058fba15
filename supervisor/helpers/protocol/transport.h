/* Socket plumbing that the supervisor and the helper both need. */
#pragma once

#include <sys/socket.h>

#include "policy/base/text.h"

enum { TRANSPORT_MAX_FDS = 2 };

/* Sends one message with the `fds` that are not negative. Returns 0 or -errno. */
int transport_send(int socket, struct iovec *parts, size_t part_count, const int fds[TRANSPORT_MAX_FDS]);
/* Returns the length of a message, 0 at the end of the input, or -errno. A descriptor that is absent is -1.
 */
long transport_receive(int socket, void *buffer, size_t size, int ret_fds[TRANSPORT_MAX_FDS]);
/* Adds an HTTP error, such as "403 Forbidden", after which the connection closes. */
void transport_add_http_error(struct text *reply, const char *status, const char *why);
/* Ends the output, and waits a moment for the peer to end its own, so that it loses nothing. */
void transport_finish(int socket);
/* Gives a client of the proxy such an error, and ends the exchange. */
void transport_fail_http(int client, const char *status, const char *why);
