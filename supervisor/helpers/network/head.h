/* Reads the head of an HTTP/1 request, and a chunked body, with llhttp. It is pure. */
#pragma once

#include "policy/base/text.h"

enum { BODY_CHUNKED = -1 };

struct header {
    const char *name;
    const char *key; /* the name in lower case */
    const char *value;
};

struct head {
    const char *method;
    const char *target;
    int minor_version;
    struct header *headers;
    size_t header_count;
    bool is_tunnel;          /* CONNECT */
    bool has_length;         /* a Content-Length */
    long long body;          /* its length, or BODY_CHUNKED */
    struct reading *reading; /* the parser, which goes on with a chunked body */
};

/* `bytes` end with the head's empty line. Returns NULL, or what is wrong with it. */
const char *head_read(struct arena *arena, const char *bytes, size_t length, struct head *ret_head);

enum chunks_state { CHUNKS_BAD, CHUNKS_INCOMPLETE, CHUNKS_COMPLETE };

/*
 * Takes the next bytes of a chunked body, and adds them to `output` as chunks without extensions or trailers.
 * If the body ends among them, `*length` becomes the number that belong to it.
 */
enum chunks_state head_read_chunks(struct head *head, const char *bytes, size_t *length, struct text *output);
/* The status in the head of a response, or 0. */
int response_status(const char *head, size_t length);
