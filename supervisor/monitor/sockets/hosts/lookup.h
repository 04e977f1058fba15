/* Looks a name up with the system's own means, once it has been judged. */
#pragma once

#include <netdb.h>

#include "supervisor/monitor/sockets/state/host_names.h"

/* getaddrinfo for stream sockets. It records the addresses in `known`, unless that is NULL. It may block. */
int lookup_addresses(struct host_names *known, const char *text, int family, int flags,
                     struct addrinfo **ret_list);
