/* The run's HTTP proxy. It judges each request's host, and then connects itself or through the user's proxy.
 */
#pragma once

#include "supervisor/monitor/sockets/services/client.h"

void proxy_serve(struct client *client);
