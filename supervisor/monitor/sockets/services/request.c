#include "supervisor/monitor/sockets/services/request.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "policy/base/text.h"

enum { MAX_DIGITS = 15 };

static const char TOKEN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";

struct parser {
    struct arena *arena;
    struct proxy_request *request;
    const char *method;
    const char *path;
    const char *version;
    bool has_body;
    struct text headers;
    struct text credentials;
};

/* Whatever two readers could split differently is refused: bare CR or LF, NUL and other controls. */
static bool is_plain_text(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\r' && i + 1 < length && text[i + 1] == '\n') {
            i++;
        } else if (((unsigned char)text[i] < ' ' && text[i] != '\t') || text[i] == '\x7f') {
            return false;
        }
    }
    return length >= 2 && text[length - 1] == '\n';
}

static char *next_line(struct arena *arena, const char **rest) {
    char *line = next_field(arena, rest, '\n');
    if (line) {
        line[strcspn(line, "\r")] = '\0';
    }
    return line;
}

static const char *read_target(struct parser *parser, const char *target) {
    static const char scheme[] = "http://";
    struct proxy_request *request = parser->request;
    if (request->is_tunnel) {
        bool valid = endpoint_parse(parser->arena, target, &request->target) && request->target.port;
        return valid ? NULL : "CONNECT needs a host and a port";
    }
    if (strncasecmp(target, scheme, strlen(scheme)) != 0) {
        return "the target must be an http:// URL; use CONNECT for anything else";
    }
    const char *authority = target + strlen(scheme);
    size_t length = strcspn(authority, "/?");
    parser->path =
        arena_printf(parser->arena, "%s%s", authority[length] == '/' ? "" : "/", authority + length);
    if (!endpoint_parse(parser->arena, arena_strndup(parser->arena, authority, length), &request->target)) {
        return "the URL has no valid host and port";
    }
    request->target.port = request->target.port ? request->target.port : HTTP_PORT;
    return NULL;
}

static const char *read_first_line(struct parser *parser, const char *line) {
    bool has_tab = strchr(line, '\t');
    parser->method = next_field(parser->arena, &line, ' ');
    const char *target = next_field(parser->arena, &line, ' ');
    parser->version = line;
    if (!line || has_tab || !parser->method[0] || parser->method[strspn(parser->method, TOKEN)] ||
        (strcmp(line, "HTTP/1.1") != 0 && strcmp(line, "HTTP/1.0") != 0)) {
        return "the first line must be a method, a target and HTTP/1.1";
    }
    parser->request->is_tunnel = strcasecmp(parser->method, "CONNECT") == 0;
    return read_target(parser, target);
}

static bool is_named(const char *line, const char *name) {
    return strncasecmp(line, name, strlen(name)) == 0 && line[strlen(name)] == ':';
}

static const char *read_body_length(struct parser *parser, const char *line) {
    const char *value = trimmed(parser->arena, strchr(line, ':') + 1);
    bool counted = is_named(line, "Content-Length");
    if (parser->has_body || !value ||
        (counted ? strlen(value) > MAX_DIGITS || value[strspn(value, "0123456789")]
                 : strcasecmp(value, "chunked") != 0 || strcmp(parser->version, "HTTP/1.1") != 0)) {
        return "the length of the body is unclear";
    }
    parser->has_body = true;
    parser->request->body = counted ? strtoll(value, NULL, 10) : BODY_CHUNKED;
    return NULL;
}

static const char *read_header(struct parser *parser, const char *line) {
    static const char *const replaced[] = {"Host", "Connection", "Proxy-Connection", "Keep-Alive", "Upgrade"};
    size_t length = strspn(line, TOKEN);
    if (length == 0 || line[length] != ':') {
        return "a header has no valid name";
    }
    for (size_t i = 0; i < COUNT(replaced); i++) {
        if (is_named(line, replaced[i])) {
            return NULL;
        }
    }
    bool is_length = is_named(line, "Content-Length") || is_named(line, "Transfer-Encoding");
    if (!is_length || !parser->request->is_tunnel) {
        text_addf(is_named(line, "Proxy-Authorization") ? &parser->credentials : &parser->headers, "%s\r\n",
                  line);
    }
    return is_length ? read_body_length(parser, line) : NULL;
}

static void write_heads(const struct parser *parser) {
    struct arena *arena = parser->arena;
    struct proxy_request *request = parser->request;
    bool implied = !request->is_tunnel && request->target.port == HTTP_PORT;
    const char *host = implied ? request->target.host : endpoint_text(arena, request->target);
    const char *rest =
        arena_printf(arena, "%s\r\nHost: %s\r\n%s%s", parser->version, host,
                     request->is_tunnel ? "" : "Connection: close\r\n", text_string(&parser->headers));
    const char *credentials = text_string(&parser->credentials);
    if (request->is_tunnel) {
        request->for_server = "";
        request->for_proxy = arena_printf(arena, "CONNECT %s %s%s\r\n", host, rest, credentials);
    } else {
        request->for_server = arena_printf(arena, "%s %s %s\r\n", parser->method, parser->path, rest);
        request->for_proxy = arena_printf(arena, "%s http://%s%s %s%s\r\n", parser->method, host,
                                          parser->path, rest, credentials);
    }
}

const char *proxy_request_parse(struct arena *arena, const char *head, size_t length,
                                struct proxy_request *ret_request) {
    *ret_request = (struct proxy_request){0};
    if (!is_plain_text(head, length)) {
        return "the head has a control character, or a line that does not end with CRLF";
    }
    struct parser parser = {.arena = arena, .request = ret_request};
    const char *rest = arena_strndup(arena, head, length);
    const char *problem = read_first_line(&parser, next_line(arena, &rest));
    for (const char *line; !problem && (line = next_line(arena, &rest)) && line[0];) {
        problem = read_header(&parser, line);
    }
    if (!problem) {
        write_heads(&parser);
    }
    text_free(&parser.headers);
    text_free(&parser.credentials);
    return problem;
}

long long proxy_chunk_size(const char *line, size_t length) {
    if (!is_plain_text(line, length)) {
        return -1;
    }
    size_t digits = strspn(line, "0123456789abcdefABCDEF");
    return digits > 0 && digits <= MAX_DIGITS && strchr(";\r", line[digits]) ? strtoll(line, NULL, 16) : -1;
}
