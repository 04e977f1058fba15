#include "supervisor/helpers/tls/http2.h"

#include <string.h>

#include "policy/rules/host.h"

/* Places in the head of a frame (RFC 9113, 4.1), and the size that every peer must accept. */
enum { AT_TYPE = 3, AT_FLAGS = 4, AT_STREAM = 5, STREAM_ID_SIZE = 4, PRIORITY_SIZE = 5, SAFE_FRAME = 16384 };
/* A few bytes can stand for a whole head, so what one read may grow to is limited as well. */
enum { MAX_TABLE = 1 << 20, MAX_OUTPUT = 4 << 20, FIELD_OVERHEAD = 32 };

static const char TOO_LARGE[] = "the head of a request may have 64 KiB";
static const char MALFORMED[] = "a header block is malformed";

/* Browsers take larger heads from a server than servers do from them. */
static size_t head_limit(const struct http2 *stream) {
    return stream->is_from_client ? PROXY_MAX_HEAD : 4 * PROXY_MAX_HEAD;
}

static size_t payload_length(const unsigned char *head) {
    return (size_t)head[0] << 16 | (size_t)head[1] << 8 | head[2];
}

static void add_frame(struct text *output, unsigned type, unsigned flags, const unsigned char *stream_id,
                      const char *payload, size_t length) {
    const unsigned char head[AT_STREAM] = {(unsigned char)(length >> 16), (unsigned char)(length >> 8),
                                           (unsigned char)length, (unsigned char)type, (unsigned char)flags};
    text_add_bytes(output, (const char *)head, sizeof head);
    text_add_bytes(output, (const char *)stream_id, STREAM_ID_SIZE);
    text_add_bytes(output, payload, length);
}

static const char *decode_block(struct http2 *stream, struct arena *arena, struct head *head) {
    const uint8_t *bytes = (const uint8_t *)text_string(&stream->block) + stream->prefix_length;
    size_t left = stream->block.length - stream->prefix_length;
    size_t total = 0;
    for (int flags = 0; !(flags & NGHTTP2_HD_INFLATE_FINAL);) {
        nghttp2_nv field;
        ssize_t used = nghttp2_hd_inflate_hd2(stream->inflater, &field, &flags, bytes, left, 1);
        if (used < 0) {
            return MALFORMED;
        }
        bytes += used;
        left -= (size_t)used;
        if (flags & NGHTTP2_HD_INFLATE_EMIT) {
            if ((total += field.namelen + field.valuelen + FIELD_OVERHEAD) > head_limit(stream)) {
                return TOO_LARGE;
            }
            if (memchr(field.name, 0, field.namelen) || memchr(field.value, 0, field.valuelen)) {
                return MALFORMED;
            }
            const char *name = arena_strndup(arena, (const char *)field.name, field.namelen);
            ARENA_PUSH(arena, head->headers, head->header_count,
                       (struct header){name, in_lower_case(arena, name),
                                       arena_strndup(arena, (const char *)field.value, field.valuelen)});
        }
    }
    nghttp2_hd_inflate_end_headers(stream->inflater);
    return NULL;
}

static const char *encode_block(struct http2 *stream, struct swap *swap, struct arena *arena,
                                const struct head *head, struct text *output) {
    nghttp2_nv *fields = arena_alloc(arena, (head->header_count + 1) * sizeof *fields);
    for (size_t i = 0; i < head->header_count; i++) {
        char *name = arena_strdup(arena, head->headers[i].name);
        char *value = arena_strdup(arena, head->headers[i].value);
        if (!stream->is_from_client) {
            swap_hide(swap, value, strlen(value));
        }
        fields[i] = (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
                                 NGHTTP2_NV_FLAG_NONE};
    }
    size_t bound = nghttp2_hd_deflate_bound(stream->deflater, fields, head->header_count);
    char *block = arena_alloc(arena, stream->prefix_length + bound);
    uint8_t *start = mempcpy(block, text_string(&stream->block), stream->prefix_length);
    ssize_t size = nghttp2_hd_deflate_hd(stream->deflater, start, bound, fields, head->header_count);
    if (size < 0) {
        return MALFORMED;
    }
    unsigned type = stream->opening[AT_TYPE];
    unsigned flags = stream->opening[AT_FLAGS] & (NGHTTP2_FLAG_END_STREAM | NGHTTP2_FLAG_PRIORITY);
    size_t left = stream->prefix_length + (size_t)size;
    for (; left > SAFE_FRAME; left -= SAFE_FRAME, block += SAFE_FRAME) {
        add_frame(output, type, flags, stream->opening + AT_STREAM, block, SAFE_FRAME);
        type = NGHTTP2_CONTINUATION;
        flags = 0;
    }
    add_frame(output, type, flags | NGHTTP2_FLAG_END_HEADERS, stream->opening + AT_STREAM, block, left);
    return output->length > MAX_OUTPUT ? "too many heads came at once" : NULL;
}

static const char *end_block(struct http2 *stream, struct swap *swap, struct text *output) {
    struct arena arena = {0};
    struct head head = {0};
    const char *problem = decode_block(stream, &arena, &head);
    if (!problem && stream->is_from_client) {
        swap_request(swap, &arena, &head);
    }
    problem = problem ? problem : encode_block(stream, swap, &arena, &head, output);
    arena_free(&arena);
    text_clear(&stream->block);
    stream->is_in_block = false;
    return problem;
}

/* For a complete HEADERS, PUSH_PROMISE or CONTINUATION frame. */
static const char *take_fragment(struct http2 *stream, struct swap *swap, struct text *output) {
    const unsigned char *head = (const unsigned char *)stream->frame.data;
    const unsigned char *payload = head + HTTP2_FRAME_HEAD;
    size_t length = payload_length(head);
    if (!stream->is_in_block) {
        size_t padding = !(head[AT_FLAGS] & NGHTTP2_FLAG_PADDED) ? 0 : length ? 1 + (size_t)*payload++ : 1;
        stream->prefix_length = head[AT_TYPE] == NGHTTP2_PUSH_PROMISE    ? STREAM_ID_SIZE
                                : head[AT_FLAGS] & NGHTTP2_FLAG_PRIORITY ? PRIORITY_SIZE
                                                                         : 0;
        if (length < padding + stream->prefix_length) {
            return MALFORMED;
        }
        length -= padding;
        memcpy(stream->opening, head, HTTP2_FRAME_HEAD);
        stream->is_in_block = true;
    } else if (memcmp(head + AT_STREAM, stream->opening + AT_STREAM, STREAM_ID_SIZE) != 0) {
        return MALFORMED;
    }
    text_add_bytes(&stream->block, (const char *)payload, length);
    return head[AT_FLAGS] & NGHTTP2_FLAG_END_HEADERS ? end_block(stream, swap, output) : NULL;
}

/* Goes on once the head of a frame, or all of it, is there. */
static const char *take_frame(struct http2 *stream, struct swap *swap, struct text *output) {
    const unsigned char *head = (const unsigned char *)stream->frame.data;
    unsigned type = head[AT_TYPE];
    size_t length = payload_length(head);
    const char *problem = NULL;
    if (stream->is_in_block != (type == NGHTTP2_CONTINUATION)) {
        return MALFORMED;
    }
    if (type != NGHTTP2_HEADERS && type != NGHTTP2_PUSH_PROMISE && type != NGHTTP2_CONTINUATION) {
        text_add_bytes(output, stream->frame.data, HTTP2_FRAME_HEAD);
        stream->passing = length;
    } else if (stream->block.length + length > head_limit(stream)) {
        return TOO_LARGE;
    } else if (stream->frame.length < HTTP2_FRAME_HEAD + length) {
        return NULL;
    } else {
        problem = take_fragment(stream, swap, output);
    }
    text_clear(&stream->frame);
    return problem;
}

/* The encoder keeps no table, so it suits any peer. The decoder takes whatever table the peer has allowed. */
static bool start(struct http2 *stream) {
    stream->passing = stream->is_from_client ? NGHTTP2_CLIENT_MAGIC_LEN : 0;
    return nghttp2_hd_inflate_new(&stream->inflater) == 0 &&
           nghttp2_hd_deflate_new(&stream->deflater, 0) == 0 &&
           nghttp2_hd_inflate_change_table_size(stream->inflater, MAX_TABLE) == 0;
}

const char *http2_pass(struct http2 *stream, struct swap *swap, const char *bytes, size_t length,
                       struct text *output) {
    const char *problem = stream->inflater || start(stream) ? NULL : "there is no memory left";
    for (size_t used = 0; length > 0 && !problem; bytes += used, length -= used) {
        struct text *frame = &stream->frame;
        if (stream->passing) {
            used = length < stream->passing ? length : stream->passing;
            text_add_bytes(output, bytes, used);
            stream->passing -= used;
            continue;
        }
        size_t wanted = HTTP2_FRAME_HEAD +
                        (frame->length < HTTP2_FRAME_HEAD ? 0 : payload_length((unsigned char *)frame->data));
        used = length < wanted - frame->length ? length : wanted - frame->length;
        text_add_bytes(frame, bytes, used);
        problem = frame->length == wanted ? take_frame(stream, swap, output) : NULL;
    }
    return problem;
}

void http2_add_error(struct text *output, const char *why) {
    /* The highest stream there can be: any request may have reached the server. */
    static const char fields[] = {0x7f, '\xff', '\xff', '\xff', 0, 0, 0, NGHTTP2_PROTOCOL_ERROR};
    struct text payload = {0};
    text_add_bytes(&payload, fields, sizeof fields);
    text_addf(&payload, "permwrap: %s", why);
    add_frame(output, NGHTTP2_GOAWAY, 0, (const unsigned char[STREAM_ID_SIZE]){0}, payload.data,
              payload.length);
    text_free(&payload);
}

void http2_free(struct http2 *stream) {
    if (stream->inflater) {
        nghttp2_hd_inflate_del(stream->inflater);
    }
    if (stream->deflater) {
        nghttp2_hd_deflate_del(stream->deflater);
    }
    text_free(&stream->frame);
    text_free(&stream->block);
}
