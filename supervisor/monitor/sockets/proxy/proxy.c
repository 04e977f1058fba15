#include "supervisor/monitor/sockets/proxy/proxy.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/monitor/sockets/hosts/lookup.h"
#include "supervisor/monitor/sockets/hosts/permit.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/proxy/relay.h"

enum { HEAD_SECONDS = 10, CONNECT_SECONDS = 30, UPSTREAM_SECONDS = 120 };

/* An address and the name that led to it; or, before the look-up, the name alone. */
struct route {
    const char *name;
    struct endpoint address;
};

static int permit_route(struct authorization *auth, const void *argument) {
    const struct route *route = argument;
    return host_kind(route->address.host) == HOST_NAME ? permit_lookup(auth, route->address)
                                                       : permit_host(auth, route->address, route->name);
}

/* Closing with unread input would reset the connection, and the client could lose the reply. */
static void fail(const struct visit *visit, const char *status, const char *why) {
    static const char prefix[] = "permwrap: ";
    dprintf(
        visit->socket,
        "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s%s\n",
        status, strlen(prefix) + strlen(why) + 1, prefix, why);
    shutdown(visit->socket, SHUT_WR);
    relay_read_until(visit->socket, "\xff\xff\xff\xff", arena_alloc(visit->auth.arena, PROXY_MAX_HEAD),
                     PROXY_MAX_HEAD, 2);
}

static int dial(const struct address *address) {
    const struct timeval patience = {.tv_sec = CONNECT_SECONDS};
    AUTO_FD int server = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0 || setsockopt(server, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        connect(server, &address->any, address->length) < 0) {
        return errno == EINPROGRESS ? -ETIMEDOUT : -errno;
    }
    return take_fd(&server);
}

/* Returns a socket or -errno. The user's own proxy is not `judged`. */
static int reach(struct visit *visit, struct endpoint target, bool judged) {
    struct addrinfo *list = NULL;
    if (lookup_addresses(NULL, target.host, AF_UNSPEC, 0, &list) != 0) {
        return -ENXIO;
    }
    int server = -ENXIO;
    for (const struct addrinfo *found = list; found && server < 0 && server != -EACCES;
         found = found->ai_next) {
        struct address address = address_from(found->ai_addr, found->ai_addrlen);
        address.v4.sin_port = htons((uint16_t)target.port); /* it has the same place in both families */
        const struct route route = {host_kind(target.host) == HOST_NAME ? target.host : NULL,
                                    address_endpoint(&visit->arena, &address)};
        server = judged ? visit_permit(visit, permit_route, &route) : 0;
        server = server < 0 ? server : dial(&address);
    }
    freeaddrinfo(list);
    return server;
}

/* Until the user's proxy has agreed, it would take the client's bytes for another request. */
static bool open_tunnel(struct visit *visit, int server, bool is_upstream, char *buffer) {
    static const char agreed[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    if (!is_upstream) {
        return file_write_all(visit->socket, agreed, strlen(agreed)) == 0;
    }
    long length = relay_read_until(server, "\r\n\r\n", buffer, PROXY_MAX_HEAD, UPSTREAM_SECONDS);
    if (length < (long)strlen("HTTP/1.1 200")) {
        fail(visit, "502 Bad Gateway", "the upstream proxy gave no answer");
        return false;
    }
    return file_write_all(visit->socket, buffer, (size_t)length) == 0 && buffer[strlen("HTTP/1.1 ")] == '2';
}

static void carry_out(struct visit *visit, const struct proxy_request *request, char *buffer) {
    const struct endpoint *upstream =
        host_kind(request->target.host) == HOST_LOOPBACK
            ? NULL
            : upstream_choose(&visit->auth.plan->network->upstream, request->is_tunnel);
    int result = visit_permit(visit, permit_route, &(struct route){.address = request->target});
    AUTO_FD int server =
        result < 0 ? result : reach(visit, upstream ? *upstream : request->target, !upstream);
    const char *head = upstream ? request->for_proxy : request->for_server;
    if (server == -EACCES) {
        fail(visit, "403 Forbidden",
             arena_printf(&visit->arena, "the network rules refuse %s",
                          endpoint_text(&visit->arena, request->target)));
    } else if (server < 0) {
        fail(visit, "502 Bad Gateway",
             arena_printf(&visit->arena, "cannot reach %s: %s",
                          endpoint_text(&visit->arena, upstream ? *upstream : request->target),
                          strerror(-server)));
    } else if (file_write_all(server, head, strlen(head)) == 0 &&
               (!request->is_tunnel || open_tunnel(visit, server, upstream != NULL, buffer))) {
        relay_run(visit->socket, server, request);
    }
}

void proxy_serve(struct visit *visit) {
    char *buffer = must_realloc(NULL, PROXY_MAX_HEAD);
    long length = relay_read_until(visit->socket, "\r\n\r\n", buffer, PROXY_MAX_HEAD, HEAD_SECONDS);
    struct proxy_request request;
    const char *problem = length < 0 ? "the request ends before its head does"
                                     : proxy_request_parse(&visit->arena, buffer, (size_t)length, &request);
    if (length == -EMSGSIZE) {
        fail(visit, "431 Request Header Fields Too Large", "the head of a request may have 64 KiB");
    } else if (length == -ETIMEDOUT) {
        fail(visit, "408 Request Timeout", "the head of a request must arrive within 10 seconds");
    } else if (problem) {
        fail(visit, "400 Bad Request", problem);
    } else {
        carry_out(visit, &request, buffer);
    }
    free(buffer);
}
