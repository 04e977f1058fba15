#include "supervisor/helpers/tls/http1.h"

#include <string.h>
#include <strings.h>

static const char END[] = "\r\n\r\n";

static void end_request(struct http1 *stream) {
    stream->state = stream->upgrades ? HTTP1_OTHER_PROTOCOL : HTTP1_HEAD;
}

/*
 * After an upgrade the bytes are no requests, and nothing more is swapped. An offer of HTTP/2 is dropped
 * instead, since clients make it by habit and go on without it.
 */
static void write_head(struct http1 *stream, struct text *output) {
    const struct head *head = &stream->head;
    stream->upgrades = head->is_tunnel;
    text_addf(output, "%s %s HTTP/1.%d\r\n", head->method, head->target, head->minor_version);
    for (size_t i = 0; i < head->header_count; i++) {
        const struct header *header = &head->headers[i];
        bool is_upgrade = same_text(header->key, "upgrade");
        if (!is_upgrade || strncasecmp(header->value, "h2c", strlen("h2c")) != 0) {
            stream->upgrades |= is_upgrade;
            text_addf(output, "%s: %s\r\n", header->name, header->value);
        }
    }
    text_add(output, "\r\n");
}

/* A head with such lines would never be seen to end. */
static bool has_bare_newline(const struct text *head, size_t start) {
    for (size_t i = start ? start : 1; i < head->length; i++) {
        if (head->data[i] == '\n' && head->data[i - 1] != '\r') {
            return true;
        }
    }
    return false;
}

/* Each of these sets `*length` to the number of bytes that it has used. */
static const char *take_head(struct http1 *stream, struct swap *swap, const char *bytes, size_t *length,
                             struct text *output) {
    struct text *partial = &stream->partial;
    size_t before = partial->length;
    if (before == 0 && (bytes[0] == '\r' || bytes[0] == '\n')) {
        *length = 1; /* some clients end a body with an empty line */
        return NULL;
    }
    const char *within = memmem(bytes, *length, END, strlen(END));
    size_t size = within ? (size_t)(within - bytes) + strlen(END) : *length;
    text_add_bytes(partial, bytes, size < PROXY_MAX_HEAD - before ? size : PROXY_MAX_HEAD - before);
    size_t start = before < strlen(END) ? 0 : before - strlen(END);
    const char *end = memmem(partial->data + start, partial->length - start, END, strlen(END));
    if (!end && partial->length == PROXY_MAX_HEAD) {
        stream->status = "431 Request Header Fields Too Large";
        return "the head of a request may have 64 KiB";
    }
    if (!end) {
        return has_bare_newline(partial, before) ? "a line of the head does not end with CRLF" : NULL;
    }
    size = (size_t)(end - partial->data) + strlen(END);
    *length = size - before;
    arena_reset(&stream->arena);
    const char *problem = head_read(&stream->arena, partial->data, size, &stream->head);
    text_clear(partial);
    if (problem) {
        return problem;
    }
    swap_request(swap, &stream->arena, &stream->head);
    write_head(stream, output);
    stream->state = stream->head.body == BODY_CHUNKED ? HTTP1_CHUNKS : HTTP1_BODY;
    if (stream->head.body == 0 || stream->head.is_tunnel) {
        end_request(stream);
    }
    return NULL;
}

static const char *take_body(struct http1 *stream, const char *bytes, size_t *length, struct text *output) {
    bool is_complete = false;
    if (stream->state == HTTP1_CHUNKS) {
        enum chunks_state state = head_read_chunks(&stream->head, bytes, length, output);
        if (state == CHUNKS_BAD) {
            return "a chunk of the body is malformed";
        }
        is_complete = state == CHUNKS_COMPLETE;
    } else {
        if (stream->state == HTTP1_BODY) {
            *length = (long long)*length < stream->head.body ? *length : (size_t)stream->head.body;
            is_complete = (stream->head.body -= (long long)*length) == 0;
        }
        text_add_bytes(output, bytes, *length);
    }
    if (is_complete) {
        end_request(stream);
    }
    return NULL;
}

const char *http1_pass(struct http1 *stream, struct swap *swap, const char *bytes, size_t length,
                       struct text *output) {
    const char *problem = NULL;
    stream->status = "400 Bad Request";
    for (size_t used = 0; length > 0 && !problem; bytes += used, length -= used) {
        used = length;
        size_t before = output->length;
        problem = stream->state == HTTP1_HEAD ? take_head(stream, swap, bytes, &used, output)
                                              : take_body(stream, bytes, &used, output);
        stream->dropped = output->length > before || stream->partial.length ? 0 : stream->dropped + used;
        if (!problem && stream->dropped > PROXY_MAX_HEAD) {
            problem = "empty lines, a chunk's extensions or a trailer may have 64 KiB";
        }
    }
    return problem;
}

void http1_free(struct http1 *stream) {
    text_free(&stream->partial);
    arena_free(&stream->arena);
}
