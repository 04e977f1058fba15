#include "supervisor/helpers/network/request.h"

#include <string.h>
#include <strings.h>

#include "policy/base/table.h"

/* These are about one hop (RFC 9110, 7.6.1), or are written anew. */
static const char NOT_FORWARDED[] =
    "connection close proxy-connection keep-alive te upgrade host content-length transfer-encoding";

static const char *read_target(struct arena *arena, struct proxy_request *request) {
    static const char scheme[] = "http://";
    if (request->head.is_tunnel) {
        bool valid = endpoint_parse(arena, request->head.target, &request->target) && request->target.port;
        return valid ? NULL : "CONNECT needs a host and a port";
    }
    if (strncasecmp(request->head.target, scheme, strlen(scheme)) != 0) {
        return "the target must be an http:// URL; use CONNECT for anything else";
    }
    const char *authority = request->head.target + strlen(scheme);
    size_t length = strcspn(authority, "/?");
    request->path = arena_printf(arena, "%s%s", authority[length] == '/' ? "" : "/", authority + length);
    if (!endpoint_parse(arena, arena_strndup(arena, authority, length), &request->target)) {
        return "the URL has no valid host and port";
    }
    request->target.port = request->target.port ? request->target.port : HTTP_PORT;
    return NULL;
}

/* The headers that a Connection header names are meant for this proxy alone. */
static struct table connection_options(struct arena *arena, const struct head *head) {
    struct table options = {0};
    for (size_t i = 0; i < head->header_count; i++) {
        const struct header *header = &head->headers[i];
        const char *list = word_in(header->key, "connection proxy-connection") ? header->value : NULL;
        for (const char *field; (field = next_field(arena, &list, ','));) {
            char *option = trimmed(arena, field);
            if (option) {
                table_put(&options, arena, in_lower_case(arena, option));
            }
        }
    }
    return options;
}

static void write_heads(struct arena *arena, struct proxy_request *request) {
    const struct head *head = &request->head;
    bool implied = !head->is_tunnel && request->target.port == HTTP_PORT;
    const char *host = implied ? request->target.host : endpoint_text(arena, request->target);
    struct text rest = {0};
    struct text credentials = {0};
    text_addf(&rest, "HTTP/1.%d\r\nHost: %s\r\n%s", head->minor_version, host,
              head->is_tunnel ? "" : "Connection: close\r\n");
    if (!head->is_tunnel && head->body == BODY_CHUNKED) {
        text_add(&rest, "Transfer-Encoding: chunked\r\n");
    } else if (!head->is_tunnel && head->has_length) {
        text_addf(&rest, "Content-Length: %lld\r\n", head->body);
    }
    struct table options = connection_options(arena, head);
    for (size_t i = 0; i < head->header_count; i++) {
        const struct header *header = &head->headers[i];
        if (!word_in(header->key, NOT_FORWARDED) && !table_find(&options, header->key)) {
            text_addf(strcmp(header->key, "proxy-authorization") == 0 ? &credentials : &rest, "%s: %s\r\n",
                      header->name, header->value);
        }
    }
    if (head->is_tunnel) {
        request->for_server = "";
        request->for_proxy =
            arena_printf(arena, "CONNECT %s %s%s\r\n", host, rest.data, text_string(&credentials));
    } else {
        request->for_server = arena_printf(arena, "%s %s %s\r\n", head->method, request->path, rest.data);
        request->for_proxy = arena_printf(arena, "%s http://%s%s %s%s\r\n", head->method, host, request->path,
                                          rest.data, text_string(&credentials));
    }
    text_free(&rest);
    text_free(&credentials);
}

const char *request_read_head(struct arena *arena, const char *head, size_t length,
                              struct proxy_request *ret_request) {
    *ret_request = (struct proxy_request){0};
    const char *problem = head_read(arena, head, length, &ret_request->head);
    problem = problem ? problem : read_target(arena, ret_request);
    if (!problem) {
        write_heads(arena, ret_request);
    }
    return problem;
}

enum chunks_state request_read_chunks(struct proxy_request *request, const char *bytes, size_t length,
                                      struct text *output) {
    size_t used = length;
    size_t before = output->length;
    enum chunks_state state = head_read_chunks(&request->head, bytes, &used, output);
    if (used < length) {
        output->length = before; /* the server must not see the body end */
        return CHUNKS_BAD;
    }
    return state;
}
