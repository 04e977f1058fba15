/* Reads a request to an HTTP proxy, and writes it anew for the next hop. It is pure. */
#pragma once

#include "policy/rules/host.h"
#include "supervisor/helpers/network/head.h"

struct proxy_request {
    struct head head;
    struct endpoint target;
    const char *path; /* the target's */
    /* Heads that name the target just as it was judged, and ask for no more than one exchange. */
    const char *for_server;
    const char *for_proxy;
};

/* `head` ends with its empty line. Returns NULL, or what is wrong with it. */
const char *request_read_head(struct arena *arena, const char *head, size_t length,
                              struct proxy_request *ret_request);
/* As head_read_chunks, but bytes after the end of the body are bad. */
enum chunks_state request_read_chunks(struct proxy_request *request, const char *bytes, size_t length,
                                      struct text *output);
