/* Connections that the supervisor makes for a helper, which can make none. */
#pragma once

#include "supervisor/monitor/sockets/services/client.h"

/* These return a socket or -errno. The first does not wait, and fails only if the kernel knows at once. */
int dial_start(const struct address *address);
/* Takes over a socket from dial_start, and waits until it is connected. */
int dial_finish(int socket, int seconds);
int dial(const struct address *address);
/* Tries each address of a host in a family, or AF_UNSPEC. The user's own proxy is not `judged`. */
int dial_host(struct client *client, struct endpoint target, int family, bool judged);
/* Judges a name or an address, before any look-up. Returns 0 or -errno. */
int dial_permit(struct client *client, struct endpoint target);
/* Sets the options that a helper needs on a socket, and may not set itself. */
void dial_prepare_for_helper(int socket);

enum { DIAL_SECONDS = 30 };
