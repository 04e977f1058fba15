/* Follows the requests of one HTTP/1 connection, and swaps the stand-ins in each head. It is pure. */
#pragma once

#include "supervisor/helpers/tls/swap.h"

/* A zeroed one expects the first request. */
struct http1 {
    enum { HTTP1_HEAD, HTTP1_BODY, HTTP1_CHUNKS, HTTP1_OTHER_PROTOCOL } state;
    struct text partial; /* as much of a head as has come */
    struct arena arena;
    struct head head;
    size_t dropped; /* bytes in a row of which the server gets nothing */
    bool upgrades;
    const char *status; /* the answer that a failure deserves */
};

/* Takes the client's next bytes, and adds what the server is to get. Returns NULL, or what is wrong. */
const char *http1_pass(struct http1 *stream, struct swap *swap, const char *bytes, size_t length,
                       struct text *output);
void http1_free(struct http1 *stream);
