#include "supervisor/monitor/sockets/services/proxy.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/services/dial.h"
#include "supervisor/monitor/sockets/services/swap.h"

/* A request that the helper has read. */
struct request_to_host {
    int channel;
    struct endpoint target;
    bool is_tunnel;
    const struct endpoint *upstream; /* the user's own proxy, or NULL */
};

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

static int reach(struct client *client, const struct request_to_host *request) {
    struct expected_client *expected = &client->expected;
    if (expected->is_proxy) {
        return expected->dialing < 0 ? dial(&expected->server)
                                     : dial_finish(take_fd(&expected->dialing), DIAL_SECONDS);
    }
    return dial_host(client, request->upstream ? *request->upstream : request->target, AF_UNSPEC,
                     !request->upstream);
}

static int give_to_helper(const struct request_to_host *request, int server, bool hands_back) {
    struct proxy_connection connection = {.is_upstream = request->upstream != NULL, .hands_back = hands_back};
    dial_prepare_for_helper(server);
    return transport_send(request->channel, &(struct iovec){&connection, sizeof connection}, 1,
                          (int[]){server, -1});
}

/* Takes over the socket, and returns it once the helper has opened the tunnel; or else -errno. */
static int open_tunnel(const struct request_to_host *request, int socket) {
    AUTO_FD int server = socket;
    char byte = 0;
    bool is_open = server >= 0 && give_to_helper(request, server, true) == 0 &&
                   TEMP_FAILURE_RETRY(recv(request->channel, &byte, 1, 0)) == 1;
    return is_open ? take_fd(&server) : -ECONNREFUSED;
}

static int open_tunnel_again(struct client *client, const void *request) {
    return open_tunnel(request, reach(client, request));
}

static int reach_again(struct client *client, const void *request) {
    return reach(client, request);
}

/* A tunnel goes to the TLS helper once it is open. A plain request passes through both helpers. */
static void serve_with_tokens(struct client *client, const struct request_to_host *request, int socket) {
    AUTO_FD int server = request->is_tunnel ? open_tunnel(request, socket) : socket;
    int ends[2];
    if (request->is_tunnel && server >= 0) {
        swap_serve(client, &(struct swap_route){request->target, request->upstream != NULL, client->socket,
                                                take_fd(&server), open_tunnel_again, request});
    } else if (server >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        AUTO_FD int swapping = ends[1];
        give_to_helper(request, ends[0], false);
        close(ends[0]);
        swap_serve(client, &(struct swap_route){request->target, false, swapping, take_fd(&server),
                                                reach_again, request});
    }
}

/* A client that has connected to the user's proxy by itself was allowed all that lies behind it. */
static void connect_for_helper(struct client *client, int channel, struct endpoint target, bool is_tunnel) {
    struct arena *arena = &client->arena;
    struct request_to_host request = {channel, target, is_tunnel, NULL};
    struct endpoint chosen;
    int result = 0;
    if (client->expected.is_proxy) {
        chosen = address_endpoint(arena, &client->expected.server);
        request.upstream = &chosen;
    } else {
        const struct upstream *upstream = &client->auth.plan->network->upstream;
        request.upstream =
            host_kind(target.host) == HOST_LOOPBACK ? NULL : upstream_choose(upstream, is_tunnel);
        result = dial_permit(client, target);
    }
    bool is_local = !request.upstream && host_kind(target.host) == HOST_LOOPBACK;
    AUTO_FD int server = result < 0 ? result : reach(client, &request);
    if (server == -EACCES) {
        transport_fail_http(client->socket, "403 Forbidden",
                            arena_printf(arena, "the network rules refuse %s", endpoint_text(arena, target)));
    } else if (server < 0) {
        transport_fail_http(client->socket, "502 Bad Gateway",
                            arena_printf(arena, "cannot reach %s: %s",
                                         endpoint_text(arena, request.upstream ? *request.upstream : target),
                                         strerror(-server)));
    } else if ((is_tunnel || is_local) && swap_is_due(&client->auth, target)) {
        serve_with_tokens(client, &request, take_fd(&server));
    } else if ((result = give_to_helper(&request, server, false)) < 0) {
        report_helper_failure(client, result);
    }
    authorize_report(&client->auth, 0);
}

void proxy_serve(struct client *client) {
    dial_prepare_for_helper(client->socket);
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
