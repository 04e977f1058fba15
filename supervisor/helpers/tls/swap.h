/* Puts tokens in the place of their stand-ins in a request's headers, and the reverse in what comes back. */
#pragma once

#include "supervisor/helpers/network/head.h"
#include "supervisor/helpers/protocol/messages.h"

/* The tokens of one connection. */
struct swap {
    struct arena arena;
    struct swap_pair {
        const char *host;
        const char *value;
        const char *stand_in;
        unsigned token; /* its place in the order */
    } * pairs;
    size_t pair_count;
    struct swap_pair *echoes; /* what to look for in responses; both texts have the same length */
    size_t echo_count;
    unsigned port;
    bool is_local;
    /* The host that the server has proved to be. NULL for plain HTTP, which only loopback hosts get. */
    const char *verified;
    /* Returns false if the supervisor has not taken note. */
    bool (*report)(void *context, enum swap_event event, unsigned token);
    void *context;
};

/* Fills a zeroed swap from the first `length` bytes of an order. Free its arena afterwards. */
void swap_read_order(struct swap *swap, const unsigned char *order, size_t length);
/* The first pair for a host, or NULL. */
const struct swap_pair *swap_find(const struct swap *swap, const char *host);
/* Changes the values of headers, if the request is for the tokens' host and no other. HTTP/2's pseudo-headers
 * count. */
void swap_request(struct swap *swap, struct arena *arena, struct head *request);
/* Hides tokens in place. Returns how many of the last bytes could be the start of one. */
size_t swap_hide(const struct swap *swap, char *bytes, size_t length);
