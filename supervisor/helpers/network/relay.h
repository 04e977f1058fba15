/* Moves bytes between a client of the proxy and a server. */
#pragma once

#include "supervisor/helpers/network/request.h"

/*
 * Reads up to and including an empty line, and not a byte more. Returns the length, -EMSGSIZE if it does not
 * fit, -ETIMEDOUT after `seconds`, or -EPIPE.
 */
long relay_read_head(int socket, char *buffer, size_t size, int seconds);
/*
 * Returns when the exchange is over. Of a plain request, only the one body is passed on. The supervisor has
 * given both sockets a timeout of PROXY_IDLE_SECONDS.
 */
void relay_run(int client, int server, struct proxy_request *request);
