#include "supervisor/monitor/sockets/services/proxy.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/monitor/sockets/hosts/lookup.h"
#include "supervisor/monitor/sockets/hosts/permit.h"
#include "supervisor/monitor/sockets/network.h"

enum { CONNECT_SECONDS = 30 };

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

/* The helper may not set socket options. */
static void prepare_for_relay(int socket) {
    const struct timeval idle = {.tv_sec = PROXY_IDLE_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof idle);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &idle, sizeof idle);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

/* Tells the client, and also the user: few clients show the body of a proxy's error. */
static void turn_away(struct client *client, const char *status, const char *why) {
    authorize_refuse(&client->auth, "a request to the proxy", why, false);
    authorize_report(&client->auth, 0);
    transport_fail_http(client->socket, status, why);
}

static void report_helper_failure(struct client *client, int error) {
    turn_away(client, "502 Bad Gateway",
              helper_explain(&client->auth.plan->network->helper, &client->arena, error));
}

static void connect_for_helper(struct client *client, int channel, struct endpoint target, bool is_tunnel) {
    struct arena *arena = &client->arena;
    const struct endpoint *upstream = host_kind(target.host) == HOST_LOOPBACK
                                          ? NULL
                                          : upstream_choose(&client->auth.plan->network->upstream, is_tunnel);
    const struct endpoint next_hop = upstream ? *upstream : target;
    int result = client_permit(client, permit_route, &(struct route){.address = target});
    AUTO_FD int server = result < 0 ? result : reach(client, next_hop, !upstream);
    if (server == -EACCES) {
        transport_fail_http(client->socket, "403 Forbidden",
                            arena_printf(arena, "the network rules refuse %s", endpoint_text(arena, target)));
    } else if (server < 0) {
        transport_fail_http(
            client->socket, "502 Bad Gateway",
            arena_printf(arena, "cannot reach %s: %s", endpoint_text(arena, next_hop), strerror(-server)));
    } else {
        prepare_for_relay(server);
        struct proxy_connection connection = {.is_upstream = upstream != NULL};
        result =
            transport_send(channel, &(struct iovec){&connection, sizeof connection}, 1, (int[]){server, -1});
        if (result < 0) {
            report_helper_failure(client, result);
        }
    }
}

void proxy_serve(struct client *client) {
    prepare_for_relay(client->socket);
    struct proxy_target target;
    AUTO_FD int channel = helper_ask(&client->auth.plan->network->helper,
                                     &(struct helper_request){.kind = JOB_PROXY,
                                                              .client = client->socket,
                                                              .reply = &target,
                                                              .reply_size = sizeof target,
                                                              .seconds = 3 * PROXY_HEAD_SECONDS});
    if (channel < 0) {
        report_helper_failure(client, channel);
        return;
    }
    const char *host =
        memchr(target.host, '\0', sizeof target.host) ? host_normal(&client->arena, target.host) : NULL;
    if ((target.want == PROXY_REQUEST || target.want == PROXY_TUNNEL) && host && target.port) {
        connect_for_helper(client, channel, (struct endpoint){host, target.port},
                           target.want == PROXY_TUNNEL);
    } else if (target.want == PROXY_BUSY) {
        turn_away(client, "503 Service Unavailable",
                  "too many connections are open; the limit is 2048, or less if `ulimit -Hn` or `ulimit -u` "
                  "is low");
    } else if (target.want != PROXY_NOTHING) {
        report_helper_failure(client, -EPROTO);
    }
}
