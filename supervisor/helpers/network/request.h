/* Reads a request to an HTTP proxy with llhttp, and writes it anew for the next hop. It is pure. */
#pragma once

#include "policy/base/text.h"
#include "policy/rules/host.h"

enum { BODY_CHUNKED = -1 };

struct proxy_request {
    struct endpoint target;
    bool is_tunnel; /* CONNECT */
    long long body; /* its length, or BODY_CHUNKED */
    /* Heads that name the target just as it was judged, and ask for no more than one exchange. */
    const char *for_server;
    const char *for_proxy;
    struct reading *reading; /* the parser, which goes on with a chunked body */
};

/* `head` ends with its empty line. Returns NULL, or what is wrong with it. */
const char *request_read_head(struct arena *arena, const char *head, size_t length,
                              struct proxy_request *ret_request);

enum chunks_state { CHUNKS_BAD, CHUNKS_INCOMPLETE, CHUNKS_COMPLETE };

/*
 * Takes the next bytes of a chunked body, and adds them to `output` as chunks without extensions or trailers.
 * Bytes after the end of the body are bad.
 */
enum chunks_state request_read_chunks(struct proxy_request *request, const char *bytes, size_t length,
                                      struct text *output);
/* The status in the head of a response, or 0. */
int response_status(const char *head, size_t length);
