/* Moves bytes between a client of the proxy and a server. */
#pragma once

#include "supervisor/monitor/sockets/services/request.h"

/*
 * Reads up to and including `end`, and not a byte more. Returns the length, -EMSGSIZE if it does not fit,
 * -ETIMEDOUT after `seconds`, or -EPIPE.
 */
long relay_read_until(int socket, const char *end, char *buffer, size_t size, int seconds);
/* Returns when the exchange is over. Of a plain request, only the one body is passed on. */
void relay_run(int client, int server, const struct proxy_request *request);
