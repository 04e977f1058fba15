/*
 * The supervisor's half of the swap. It tells the TLS helper the tokens of the host that a connection leads
 * to, makes the connections to the server, and logs each use before the helper sends the token.
 */
#pragma once

#include "supervisor/monitor/sockets/services/client.h"

/* A connection to a host with tokens. */
struct swap_route {
    struct endpoint target; /* a name, or an address that stands for the names under which the run found it */
    bool is_by_proxy;       /* the user's own, for which loopback may be another machine's */
    int client;
    int server; /* connected; swap_serve takes it over */
    /* Makes another such connection, and returns it or -errno. */
    int (*dial_again)(struct client *client, const void *argument);
    const void *argument;
};

/* Whether a connection must go through the TLS helper. It notes a host for which a token seems to be meant,
 * but is not. */
bool swap_is_due(struct authorization *auth, struct endpoint target);
/* Whether an address is that of the user's own HTTP proxy, in a run with tokens. Tools' settings lead
 * straight there. */
bool swap_is_behind(struct authorization *auth, struct endpoint address);
/* Returns when the connection has ended. */
void swap_serve(struct client *client, const struct swap_route *route);
/* The same for a client that meant to connect to the server itself. */
void swap_serve_redirected(struct client *client);
