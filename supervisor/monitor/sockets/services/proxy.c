#include "supervisor/monitor/sockets/services/proxy.h"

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
#include "supervisor/monitor/sockets/services/relay.h"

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
static void fail(const struct client *client, const char *status, const char *why) {
    static const char prefix[] = "permwrap: ";
    dprintf(
        client->socket,
        "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s%s\n",
        status, strlen(prefix) + strlen(why) + 1, prefix, why);
    shutdown(client->socket, SHUT_WR);
    relay_read_until(client->socket, "\xff\xff\xff\xff", arena_alloc(client->auth.arena, PROXY_MAX_HEAD),
                     PROXY_MAX_HEAD, 2);
}

static int dial(const struct address *address) {
    const struct timeval timeout = {.tv_sec = CONNECT_SECONDS};
    AUTO_FD int server = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0 || setsockopt(server, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) < 0 ||
        connect(server, &address->any, address->length) < 0) {
        return errno == EINPROGRESS ? -ETIMEDOUT : -errno;
    }
    return take_fd(&server);
}

/* Returns a socket or -errno. The user's own proxy is not `judged`. */
static int reach(struct client *client, struct endpoint target, bool judged) {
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
                                    address_endpoint(&client->arena, &address)};
        server = judged ? client_permit(client, permit_route, &route) : 0;
        server = server < 0 ? server : dial(&address);
    }
    freeaddrinfo(list);
    return server;
}

/* Until the user's proxy has agreed, it would take the client's bytes for another request. */
static bool open_tunnel(struct client *client, int server, bool is_upstream, char *buffer) {
    static const char agreed[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    if (!is_upstream) {
        return file_write_all(client->socket, agreed, strlen(agreed)) == 0;
    }
    long length = relay_read_until(server, "\r\n\r\n", buffer, PROXY_MAX_HEAD, UPSTREAM_SECONDS);
    if (length < (long)strlen("HTTP/1.1 200")) {
        fail(client, "502 Bad Gateway", "the upstream proxy gave no answer");
        return false;
    }
    return file_write_all(client->socket, buffer, (size_t)length) == 0 && buffer[strlen("HTTP/1.1 ")] == '2';
}

static void carry_out(struct client *client, const struct proxy_request *request, char *buffer) {
    const struct endpoint *upstream =
        host_kind(request->target.host) == HOST_LOOPBACK
            ? NULL
            : upstream_choose(&client->auth.plan->network->upstream, request->is_tunnel);
    int result = client_permit(client, permit_route, &(struct route){.address = request->target});
    AUTO_FD int server =
        result < 0 ? result : reach(client, upstream ? *upstream : request->target, !upstream);
    const char *head = upstream ? request->for_proxy : request->for_server;
    if (server == -EACCES) {
        fail(client, "403 Forbidden",
             arena_printf(&client->arena, "the network rules refuse %s",
                          endpoint_text(&client->arena, request->target)));
    } else if (server < 0) {
        fail(client, "502 Bad Gateway",
             arena_printf(&client->arena, "cannot reach %s: %s",
                          endpoint_text(&client->arena, upstream ? *upstream : request->target),
                          strerror(-server)));
    } else if (file_write_all(server, head, strlen(head)) == 0 &&
               (!request->is_tunnel || open_tunnel(client, server, upstream != NULL, buffer))) {
        relay_run(client->socket, server, request);
    }
}

void proxy_serve(struct client *client) {
    char *buffer = must_realloc(NULL, PROXY_MAX_HEAD);
    long length = relay_read_until(client->socket, "\r\n\r\n", buffer, PROXY_MAX_HEAD, HEAD_SECONDS);
    struct proxy_request request;
    const char *problem = length < 0 ? "the request ends before its head does"
                                     : proxy_request_parse(&client->arena, buffer, (size_t)length, &request);
    if (length == -EMSGSIZE) {
        fail(client, "431 Request Header Fields Too Large", "the head of a request may have 64 KiB");
    } else if (length == -ETIMEDOUT) {
        fail(client, "408 Request Timeout", "the head of a request must arrive within 10 seconds");
    } else if (problem) {
        fail(client, "400 Bad Request", problem);
    } else {
        carry_out(client, &request, buffer);
    }
    free(buffer);
}
