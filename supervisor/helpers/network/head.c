#include "supervisor/helpers/network/head.h"

#include <ctype.h>
#include <limits.h>
#include <llhttp.h>
#include <string.h>
#include <strings.h>

#include "policy/rules/host.h"

static const char TOKEN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";

/* What the parser's callbacks collect. They get the whole head at once, so each part comes in one piece. */
struct reading {
    llhttp_t parser;
    struct arena *arena;
    struct head head;
    bool head_complete;
    uint64_t length;
    struct text *chunks; /* set once the head is read */
};

static int on_url(llhttp_t *parser, const char *bytes, size_t length) {
    struct reading *reading = parser->data;
    reading->head.target = arena_strndup(reading->arena, bytes, length);
    return 0;
}

static int on_header_field(llhttp_t *parser, const char *bytes, size_t length) {
    struct reading *reading = parser->data;
    if (!reading->chunks) {
        const char *name = arena_strndup(reading->arena, bytes, length);
        ARENA_PUSH(reading->arena, reading->head.headers, reading->head.header_count,
                   (struct header){name, in_lower_case(reading->arena, name), ""});
    }
    return 0;
}

static int on_header_value(llhttp_t *parser, const char *bytes, size_t length) {
    struct reading *reading = parser->data;
    if (!reading->chunks && reading->head.header_count > 0) {
        reading->head.headers[reading->head.header_count - 1].value =
            arena_strndup(reading->arena, bytes, length);
    }
    return 0;
}

static int on_headers_complete(llhttp_t *parser) {
    struct reading *reading = parser->data;
    reading->head_complete = true;
    reading->head.has_length = parser->flags & F_CONTENT_LENGTH;
    reading->length = parser->content_length;
    reading->head.minor_version = parser->http_major == 1 ? parser->http_minor : -1;
    return 0;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t length) {
    const struct reading *reading = parser->data;
    if (reading->chunks && length > 0) {
        text_addf(reading->chunks, "%zx\r\n", length);
        text_add_bytes(reading->chunks, bytes, length);
        text_add(reading->chunks, "\r\n");
    }
    return 0;
}

static int on_message_complete(llhttp_t *parser) {
    (void)parser;
    return HPE_PAUSED;
}

static const llhttp_settings_t CALLBACKS = {.on_url = on_url,
                                            .on_header_field = on_header_field,
                                            .on_header_value = on_header_value,
                                            .on_headers_complete = on_headers_complete,
                                            .on_body = on_body,
                                            .on_message_complete = on_message_complete};

/* Some versions of llhttp accept what two readers could split differently: a bare CR or LF, or a folded line.
 */
static bool has_plain_lines(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\r' && i + 1 < length && text[i + 1] == '\n') {
            if (++i + 1 < length && isblank((unsigned char)text[i + 1])) {
                return false;
            }
        } else if (iscntrl((unsigned char)text[i]) && text[i] != '\t') {
            return false;
        }
    }
    return true;
}

/* llhttp knows a fixed list of methods, and a proxy must pass on any. So it is shown GET in their place. */
static const char *run_parser(struct reading *reading, const char *head) {
    size_t method_length = strspn(head, TOKEN);
    reading->head.method = arena_strndup(reading->arena, head, method_length);
    reading->head.is_tunnel = strcasecmp(reading->head.method, "CONNECT") == 0;
    const char *shown = arena_printf(reading->arena, "%s%s", reading->head.is_tunnel ? "CONNECT" : "GET",
                                     head + method_length);
    llhttp_init(&reading->parser, HTTP_REQUEST, &CALLBACKS);
    reading->parser.data = reading;
    llhttp_errno_t error = llhttp_execute(&reading->parser, shown, strlen(shown));
    if (error != HPE_OK && error != HPE_PAUSED && error != HPE_PAUSED_UPGRADE) {
        return arena_printf(reading->arena, "the request is malformed: %s",
                            llhttp_get_error_reason(&reading->parser));
    }
    bool is_valid = method_length > 0 && reading->head_complete && reading->head.target &&
                    !strchr(reading->head.target, '\t') &&
                    (reading->head.minor_version == 0 || reading->head.minor_version == 1);
    return is_valid ? NULL : "the first line must be a method, a target and HTTP/1.1";
}

/* The only transfer coding that is passed on is "chunked" by itself. */
static const char *check_headers(struct reading *reading) {
    static const char unclear[] = "the length of the body is unclear";
    reading->head.body = reading->head.has_length ? (long long)reading->length : 0;
    for (size_t i = 0; i < reading->head.header_count; i++) {
        const struct header *header = &reading->head.headers[i];
        if (!header->name[0] || header->name[strspn(header->name, TOKEN)]) {
            return "a header has no valid name";
        }
        if (strcmp(header->key, "transfer-encoding") == 0) {
            const char *coding = trimmed(reading->arena, header->value);
            if (!coding || strcasecmp(coding, "chunked") != 0 || reading->head.body == BODY_CHUNKED ||
                reading->head.has_length || reading->head.minor_version == 0 ||
                !(reading->parser.flags & F_CHUNKED)) {
                return unclear;
            }
            reading->head.body = BODY_CHUNKED;
        }
    }
    return reading->length > LLONG_MAX ? unclear : NULL;
}

const char *head_read(struct arena *arena, const char *bytes, size_t length, struct head *ret_head) {
    *ret_head = (struct head){0};
    if (!has_plain_lines(bytes, length)) {
        return "the head has a control character, a folded line, or a line that does not end with CRLF";
    }
    struct reading *reading = arena_alloc(arena, sizeof *reading);
    reading->arena = arena;
    reading->head.reading = reading;
    const char *problem = run_parser(reading, arena_strndup(arena, bytes, length));
    problem = problem ? problem : check_headers(reading);
    *ret_head = reading->head;
    return problem;
}

enum chunks_state head_read_chunks(struct head *head, const char *bytes, size_t *length,
                                   struct text *output) {
    struct reading *reading = head->reading;
    reading->chunks = output;
    llhttp_errno_t error = llhttp_execute(&reading->parser, bytes, *length);
    if (error == HPE_PAUSED) {
        *length = (size_t)(llhttp_get_error_pos(&reading->parser) - bytes);
        text_add(output, "0\r\n\r\n");
        return CHUNKS_COMPLETE;
    }
    return error == HPE_OK ? CHUNKS_INCOMPLETE : CHUNKS_BAD;
}

int response_status(const char *head, size_t length) {
    static const llhttp_settings_t no_callbacks;
    llhttp_t parser;
    llhttp_init(&parser, HTTP_RESPONSE, &no_callbacks);
    llhttp_execute(&parser, head, length); /* the rest of the head is for the client to judge */
    return parser.status_code;
}
