/* The helper's half of the HTTP proxy: it reads a request, asks the supervisor for the connection, and
 * relays. */
#pragma once

/* Takes over both descriptors and serves the client on a new thread, or tells the supervisor that it is busy.
 */
void proxy_start(int channel, int client);
