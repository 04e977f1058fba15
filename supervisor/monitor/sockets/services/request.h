/* Reads the head of a request to an HTTP proxy. It is pure. */
#pragma once

#include "policy/rules/host.h"

enum { PROXY_MAX_HEAD = 64 << 10, BODY_CHUNKED = -1 };

struct proxy_request {
    struct endpoint target;
    bool is_tunnel; /* CONNECT */
    long long body; /* its length, or BODY_CHUNKED */
    /* Heads that name the target just as it was judged, and ask for no more than one exchange. */
    const char *for_server;
    const char *for_proxy;
};

/* `head` ends with its empty line. Returns NULL, or what is wrong with it. */
const char *proxy_request_parse(struct arena *arena, const char *head, size_t length,
                                struct proxy_request *ret_request);
/* The size in a line that starts a chunk, or -1. */
long long proxy_chunk_size(const char *line, size_t length);
