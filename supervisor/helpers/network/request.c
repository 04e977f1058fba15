#include "supervisor/helpers/network/request.h"

#include <ctype.h>
#include <limits.h>
#include <llhttp.h>
#include <string.h>
#include <strings.h>

#include "policy/base/table.h"

static const char TOKEN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";
/* These are about one hop (RFC 9110, 7.6.1), or are written anew. */
static const char NOT_FORWARDED[] =
    "connection proxy-connection keep-alive te upgrade host content-length transfer-encoding";

struct header {
    const char *name;
    const char *key; /* the name in lower case */
    const char *value;
};

/* What the parser's callbacks collect. They get the whole head at once, so each part comes in one piece. */
struct reading {
    llhttp_t parser;
    struct arena *arena;
    const char *method;
    const char *target;
    const char *path; /* the target's */
    struct header *headers;
    size_t header_count;
    bool head_complete;
    bool has_length;
    uint64_t length;
    int minor_version;
    struct text *chunks; /* set once the head is read */
};

static char *in_lower_case(char *text) {
    for (char *letter = text; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    return text;
}

static int on_url(llhttp_t *parser, const char *bytes, size_t length) {
    struct reading *reading = parser->data;
    reading->target = arena_strndup(reading->arena, bytes, length);
    return 0;
}

static int on_header_field(llhttp_t *parser, const char *bytes, size_t length) {
    struct reading *reading = parser->data;
    if (!reading->chunks) {
        const char *name = arena_strndup(reading->arena, bytes, length);
        ARENA_PUSH(reading->arena, reading->headers, reading->header_count,
                   (struct header){name, in_lower_case(arena_strdup(reading->arena, name)), ""});
    }
    return 0;
}

static int on_header_value(llhttp_t *parser, const char *bytes, size_t length) {
    struct reading *reading = parser->data;
    if (!reading->chunks && reading->header_count > 0) {
        reading->headers[reading->header_count - 1].value = arena_strndup(reading->arena, bytes, length);
    }
    return 0;
}

static int on_headers_complete(llhttp_t *parser) {
    struct reading *reading = parser->data;
    reading->head_complete = true;
    reading->has_length = parser->flags & F_CONTENT_LENGTH;
    reading->length = parser->content_length;
    reading->minor_version = parser->http_major == 1 ? parser->http_minor : -1;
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
static const char *run_parser(struct reading *reading, const char *head, struct proxy_request *request) {
    size_t method_length = strspn(head, TOKEN);
    reading->method = arena_strndup(reading->arena, head, method_length);
    request->is_tunnel = strcasecmp(reading->method, "CONNECT") == 0;
    const char *shown =
        arena_printf(reading->arena, "%s%s", request->is_tunnel ? "CONNECT" : "GET", head + method_length);
    llhttp_init(&reading->parser, HTTP_REQUEST, &CALLBACKS);
    reading->parser.data = reading;
    llhttp_errno_t error = llhttp_execute(&reading->parser, shown, strlen(shown));
    if (error != HPE_OK && error != HPE_PAUSED && error != HPE_PAUSED_UPGRADE) {
        return arena_printf(reading->arena, "the request is malformed: %s",
                            llhttp_get_error_reason(&reading->parser));
    }
    bool is_valid = method_length > 0 && reading->head_complete && reading->target &&
                    !strchr(reading->target, '\t') &&
                    (reading->minor_version == 0 || reading->minor_version == 1);
    return is_valid ? NULL : "the first line must be a method, a target and HTTP/1.1";
}

static const char *read_target(struct reading *reading, struct proxy_request *request) {
    static const char scheme[] = "http://";
    struct arena *arena = reading->arena;
    if (request->is_tunnel) {
        bool valid = endpoint_parse(arena, reading->target, &request->target) && request->target.port;
        return valid ? NULL : "CONNECT needs a host and a port";
    }
    if (strncasecmp(reading->target, scheme, strlen(scheme)) != 0) {
        return "the target must be an http:// URL; use CONNECT for anything else";
    }
    const char *authority = reading->target + strlen(scheme);
    size_t length = strcspn(authority, "/?");
    reading->path = arena_printf(arena, "%s%s", authority[length] == '/' ? "" : "/", authority + length);
    if (!endpoint_parse(arena, arena_strndup(arena, authority, length), &request->target)) {
        return "the URL has no valid host and port";
    }
    request->target.port = request->target.port ? request->target.port : HTTP_PORT;
    return NULL;
}

/* The only transfer coding that is passed on is "chunked" by itself. */
static const char *check_headers(const struct reading *reading, struct proxy_request *request) {
    static const char unclear[] = "the length of the body is unclear";
    request->body = reading->has_length ? (long long)reading->length : 0;
    for (size_t i = 0; i < reading->header_count; i++) {
        const struct header *header = &reading->headers[i];
        if (!header->name[0] || header->name[strspn(header->name, TOKEN)]) {
            return "a header has no valid name";
        }
        if (strcmp(header->key, "transfer-encoding") == 0) {
            const char *coding = trimmed(reading->arena, header->value);
            if (!coding || strcasecmp(coding, "chunked") != 0 || request->body == BODY_CHUNKED ||
                reading->has_length || reading->minor_version == 0 || !(reading->parser.flags & F_CHUNKED)) {
                return unclear;
            }
            request->body = BODY_CHUNKED;
        }
    }
    return reading->length > LLONG_MAX ? unclear : NULL;
}

/* The headers that a Connection header names are meant for this proxy alone. */
static struct table connection_options(const struct reading *reading) {
    struct arena *arena = reading->arena;
    struct table options = {0};
    for (size_t i = 0; i < reading->header_count; i++) {
        const struct header *header = &reading->headers[i];
        const char *list = word_in(header->key, "connection proxy-connection") ? header->value : NULL;
        for (const char *field; (field = next_field(arena, &list, ','));) {
            char *option = trimmed(arena, field);
            if (option) {
                table_put(&options, arena, in_lower_case(option));
            }
        }
    }
    return options;
}

static void write_heads(const struct reading *reading, struct proxy_request *request) {
    struct arena *arena = reading->arena;
    bool implied = !request->is_tunnel && request->target.port == HTTP_PORT;
    const char *host = implied ? request->target.host : endpoint_text(arena, request->target);
    struct text rest = {0};
    struct text credentials = {0};
    text_addf(&rest, "HTTP/1.%d\r\nHost: %s\r\n%s", reading->minor_version, host,
              request->is_tunnel ? "" : "Connection: close\r\n");
    if (!request->is_tunnel && request->body == BODY_CHUNKED) {
        text_add(&rest, "Transfer-Encoding: chunked\r\n");
    } else if (!request->is_tunnel && reading->has_length) {
        text_addf(&rest, "Content-Length: %lld\r\n", request->body);
    }
    struct table options = connection_options(reading);
    for (size_t i = 0; i < reading->header_count; i++) {
        const struct header *header = &reading->headers[i];
        if (!word_in(header->key, NOT_FORWARDED) && !table_find(&options, header->key)) {
            text_addf(strcmp(header->key, "proxy-authorization") == 0 ? &credentials : &rest, "%s: %s\r\n",
                      header->name, header->value);
        }
    }
    if (request->is_tunnel) {
        request->for_server = "";
        request->for_proxy =
            arena_printf(arena, "CONNECT %s %s%s\r\n", host, rest.data, text_string(&credentials));
    } else {
        request->for_server = arena_printf(arena, "%s %s %s\r\n", reading->method, reading->path, rest.data);
        request->for_proxy = arena_printf(arena, "%s http://%s%s %s%s\r\n", reading->method, host,
                                          reading->path, rest.data, text_string(&credentials));
    }
    text_free(&rest);
    text_free(&credentials);
}

const char *request_read_head(struct arena *arena, const char *head, size_t length,
                              struct proxy_request *ret_request) {
    *ret_request = (struct proxy_request){0};
    if (!has_plain_lines(head, length)) {
        return "the head has a control character, a folded line, or a line that does not end with CRLF";
    }
    struct reading *reading = arena_alloc(arena, sizeof *reading);
    reading->arena = arena;
    ret_request->reading = reading;
    const char *problem = run_parser(reading, arena_strndup(arena, head, length), ret_request);
    problem = problem ? problem : read_target(reading, ret_request);
    problem = problem ? problem : check_headers(reading, ret_request);
    if (!problem) {
        write_heads(reading, ret_request);
    }
    return problem;
}

enum chunks_state request_read_chunks(struct proxy_request *request, const char *bytes, size_t length,
                                      struct text *output) {
    struct reading *reading = request->reading;
    reading->chunks = output;
    llhttp_errno_t error = llhttp_execute(&reading->parser, bytes, length);
    if (error == HPE_PAUSED && llhttp_get_error_pos(&reading->parser) == bytes + length) {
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
