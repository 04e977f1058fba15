/* For programs that speak DNS themselves: each query to the system's resolvers is judged by its name. */
#pragma once

#include "supervisor/monitor/sockets/message.h"
#include "supervisor/monitor/sockets/services/client.h"

/* Whether an address is port 53 of a resolver in /etc/resolv.conf. */
bool resolver_is_at(struct arena *arena, struct endpoint address);
/* Judges a datagram that is addressed to a resolver, and cleans it. Returns 0, -errno or NEEDS_PROMPT. */
int resolver_permit_message(struct call *call, struct message *message);
/* Serve a socket that was connected to a loopback listener in place of its resolver. */
void resolver_serve_datagram(struct client *client);
void resolver_serve_stream(struct client *client);
