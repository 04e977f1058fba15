/* One connection or datagram that has arrived at a loopback listener. */
#pragma once

#include <arpa/nameser.h>

#include "supervisor/monitor/sockets/state/listeners.h"

struct client {
    struct expected_client expected;
    struct shared *shared;
    int socket; /* the connection, or for a datagram a copy of the listener */
    struct address from;
    unsigned char datagram[NS_PACKETSZ];
    size_t datagram_length; /* 0 for a connection */
    struct arena arena;
    struct authorization auth;
};

/* Calls `permit`, prompting for as long as it returns NEEDS_PROMPT, and reports the outcome. 0 or -errno. */
int client_permit(struct client *client, int (*permit)(struct authorization *auth, const void *argument),
                  const void *argument);
