/* Moves an HTTP connection's bytes both ways at once, with stand-ins swapped on the way. */
#pragma once

#include "supervisor/helpers/tls/side.h"
#include "supervisor/helpers/tls/swap.h"

/* Returns when the exchange is over: false if that is because the client has sent something bad. */
bool pump_run(struct side *client, struct side *server, struct swap *swap, bool is_http2);
