/* bind and listen. */
#include <net/if.h>
#include <string.h>

#include "supervisor/monitor/sockets/calls/handlers.h"
#include "supervisor/monitor/sockets/hosts/permit.h"
#include "supervisor/monitor/sockets/local.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/state/served_ports.h"

long handle_bind(struct call *call) {
    const uint64_t *args = call->request->args;
    struct address address;
    int result = address_read(call, args[1], (int)args[2], &address);
    if (!network_of(call)->has_getfd) {
        copies_sweep(&network_of(call)->copies, call);
    }
    /* An address alone exposes nothing, and Landlock refuses a path that is swapped in. */
    if (result < 0 || address.any.sa_family != AF_UNIX) {
        return CALL_PROCEED;
    }
    struct socket socket;
    result = socket_take(call, &socket);
    if (result < 0 || socket.family != AF_UNIX) {
        return result < 0 ? result : CALL_PROCEED;
    }
    result = socket.fd < 0 ? socket_refuse_without_copy(call) : local_bind(call, &socket, &address);
    return socket_finish(call, result);
}

struct listening {
    int socket;
    int backlog;
};

static long start_listening(void *argument) {
    const struct listening *listening = argument;
    return or_errno(listen(listening->socket, listening->backlog));
}

/* A socket's device can be set once. Changing it takes CAP_NET_RAW, which no run has. */
static bool tie_to_loopback(int socket) {
    static const char loopback[] = "lo";
    char device[IF_NAMESIZE] = "";
    setsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, loopback, sizeof loopback);
    getsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, device, &(socklen_t){sizeof device});
    return strcmp(device, loopback) == 0;
}

static bool is_wildcard(const struct address *address) {
    const struct in6_addr *v6 = &address->v6.sin6_addr;
    return address->any.sa_family == AF_INET
               ? address->v4.sin_addr.s_addr == INADDR_ANY
               : IN6_IS_ADDR_UNSPECIFIED(v6) || (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr32[3] == INADDR_ANY);
}

/* Dev servers listen on every address by habit. They start without a prompt, and answer on loopback only. */
static int confine_server(struct call *call, const struct socket *socket) {
    struct address own;
    int result = address_of(socket->fd, &own);
    if (result < 0 || socket->type != SOCK_STREAM) {
        return result;
    }
    const struct endpoint endpoint = address_endpoint(call->arena, &own);
    if (call->plan->agent) {
        live_sockets_add(&network_of(call)->agent_ports, socket->fd, endpoint.port);
    }
    if (is_wildcard(&own) && permit_inbound_unasked(&call->auth, endpoint.port)) {
        return 0;
    }
    /* A connected socket shows a loopback address too, and could give it up before it listens. */
    bool is_confined = host_kind(endpoint.host) == HOST_LOOPBACK && tie_to_loopback(socket->fd);
    return is_confined ? 0 : permit_inbound(&call->auth, endpoint.port);
}

/* A socket that has no port yet gets one by listening, so this is done before and after. */
static int note_port(struct call *call, const struct socket *socket) {
    struct address own;
    bool matters = call->plan->authority && is_internet(socket->family) &&
                   address_of(socket->fd, &own) == 0 && address_port(&own);
    return matters ? served_ports_add(call->arena, call->plan->places, address_port(&own)) : 0;
}

long handle_listen(struct call *call) {
    struct network *network = network_of(call);
    struct socket socket;
    long result = socket_take(call, &socket);
    if (result < 0) {
        return result;
    }
    /* Clients are told which process listened, so leave it to the caller where that is safe. */
    if (network->open || (socket.family == AF_UNIX && socket_cannot_be_swapped(call))) {
        result = CALL_PROCEED;
    } else if (socket.fd < 0) {
        return 0; /* its copy was closed when it first listened */
    } else if (!is_internet(socket.family) || (result = confine_server(call, &socket)) == 0) {
        result = note_port(call, &socket);
        result = result < 0 ? result
                            : socket_work(call, &socket, false, start_listening,
                                          &(struct listening){socket.fd, (int)call->request->args[1]});
        result = result < 0 ? result : note_port(call, &socket);
    }
    if (!network->has_getfd && socket.type != SOCK_DGRAM && (result == 0 || result == CALL_PROCEED)) {
        copies_release(&network->copies, socket.inode);
    }
    return socket_finish(call, result);
}
