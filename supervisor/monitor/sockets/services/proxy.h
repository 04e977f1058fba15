/*
 * The supervisor's half of the run's HTTP proxy. The helper reads the request and names a host. This judges
 * the host, connects to it or to the user's own proxy, and hands the socket to the helper, which relays.
 */
#pragma once

#include "supervisor/monitor/sockets/services/client.h"

void proxy_serve(struct client *client);
