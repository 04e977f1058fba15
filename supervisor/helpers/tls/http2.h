/*
 * Follows one direction of an HTTP/2 connection. Header blocks are decoded with nghttp2, changed and encoded
 * again. Every other frame passes as it is, so the two ends keep their own settings and flow control. It is
 * pure.
 */
#pragma once

#include <nghttp2/nghttp2.h>

#include "supervisor/helpers/tls/swap.h"

enum { HTTP2_FRAME_HEAD = 9 };

/* Set the first member and zero the rest. */
struct http2 {
    bool is_from_client;
    nghttp2_hd_inflater *inflater;
    nghttp2_hd_deflater *deflater;
    size_t passing;    /* how many bytes go on unread */
    struct text frame; /* as much of a frame as has come, if it must be read */
    /* A header block that is not complete: the head of its first frame, the fields before it, and its bytes.
     */
    unsigned char opening[HTTP2_FRAME_HEAD];
    bool is_in_block;
    size_t prefix_length;
    struct text block;
};

/* As http1_pass. */
const char *http2_pass(struct http2 *stream, struct swap *swap, const char *bytes, size_t length,
                       struct text *output);
/* Adds the frame that tells a client why its connection ends. */
void http2_add_error(struct text *output, const char *why);
void http2_free(struct http2 *stream);
