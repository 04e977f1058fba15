/* The `network` surface. Its values are host:port; a rule without a port covers every port. */
#pragma once

#include "policy/decide/judge/judge.h"
#include "policy/rules/host.h"

/* The host by which rules speak of other machines' connections to a run's own servers. */
#define INBOUND_HOST "inbound"

enum { DNS_PORT = 53 };

struct connection_request {
    const char *address;
    unsigned port;
    const char *name; /* that the address was found under, or NULL */
    bool is_relay;    /* it passes traffic on, so being on loopback does not exempt it */
};

/* Whether every host is allowed, so that nothing needs judging. */
bool network_is_open(const struct policy *policy);
/* A name, before it is looked up. Without a port, the best answer that any port would get. */
void judge_lookup(const struct judge *judge, struct endpoint name, struct ruling *ruling);
void judge_connection(const struct judge *judge, const struct connection_request *request,
                      struct ruling *ruling);
/* Whether other machines may connect to a port. */
void judge_inbound(const struct judge *judge, unsigned port, struct ruling *ruling);
/* Whichever of the three a host, as a person typed it, calls for. */
void judge_endpoint(const struct judge *judge, struct endpoint endpoint, struct ruling *ruling);
