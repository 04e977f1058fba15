/* One end of a connection, with or without TLS, that never blocks. */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

/* A smaller one makes a fast download switch between processes more often. Unused pages cost nothing. */
enum { SIDE_BUFFER = 512 << 10 };

struct side {
    int fd;
    SSL *tls;    /* or NULL */
    short waits; /* gathers the events that calls which failed with EAGAIN need */
};

void side_set_blocking(const struct side *side, bool blocks);
/* Has `tls` use the socket. */
void side_attach(struct side *side);
/* Goes on with the handshake for up to `seconds`. */
bool side_shake_hands(struct side *side, int seconds);
/* These return a number of bytes, -EAGAIN or -EPIPE. A read returns 0 at an end that the peer has announced.
 */
long side_read(struct side *side, char *buffer, size_t size);
long side_write(struct side *side, const char *bytes, size_t length);
/* Sends what has been written; with `ends`, also the announcement of the end. Returns 0, -EAGAIN or -EPIPE.
 */
int side_flush(struct side *side, bool ends);
void side_close(struct side *side);
