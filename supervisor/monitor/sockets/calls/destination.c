#include "supervisor/monitor/sockets/calls/destination.h"

#include <errno.h>
#include <netinet/tcp.h>

#include "supervisor/monitor/sockets/hosts/permit.h"
#include "supervisor/monitor/sockets/local.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/services/clients.h"
#include "supervisor/monitor/sockets/services/dial.h"
#include "supervisor/monitor/sockets/services/resolver.h"
#include "supervisor/monitor/sockets/services/swap.h"

/* The kernel also takes an IPv6 address without its scope, and an IPv4 one on an IPv6 socket. */
static int read_endpoint(struct call *call, const struct socket *socket, const struct address *address,
                         struct endpoint *ret_endpoint) {
    int family = address->any.sa_family;
    size_t needed = family == AF_INET6 ? offsetof(struct sockaddr_in6, sin6_scope_id) : sizeof address->v4;
    if (!is_internet(socket->family) || address->length < needed || !is_internet(family)) {
        return address->length < needed ? -EINVAL : -EAFNOSUPPORT;
    }
    *ret_endpoint = address_endpoint(call->arena, address);
    return 0;
}

static bool is_judged_by_query(struct call *call, struct endpoint endpoint) {
    return resolver_is_at(call->arena, endpoint) && !permit_any_query(&call->auth, endpoint.host);
}

/*
 * If the server cannot be reached, the caller's own connect is left to fail, so that it goes on to the next
 * address. Programs also call connect again, only to learn how the first call went.
 */
static int redirect_to_swap(struct call *call, const struct socket *socket, struct address *address,
                            bool is_proxy) {
    struct tcp_info info = {0};
    getsockopt(socket->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    int dialing = info.tcpi_state == TCP_CLOSE ? dial_start(address) : -1;
    return dialing < 0 ? 0
                       : clients_redirect(call, socket, address,
                                          (struct expected_client){
                                              .server = *address, .is_proxy = is_proxy, .dialing = dialing});
}

int destination_permit_connect(struct call *call, const struct socket *socket, struct address *address) {
    const struct network *network = network_of(call);
    if (socket_is_unrestricted(call, socket)) {
        return network->landlock_suffices || socket_cannot_be_swapped(call) ? CALL_PROCEED : 0;
    }
    if (address->any.sa_family == AF_UNSPEC) {
        return 0; /* this ends an association */
    }
    if (socket->family == AF_UNIX) {
        bool own = false;
        int result = local_permit(call, socket, address, &own);
        /* Landlock lets the caller reach the run's own sockets. The server then sees the true client. */
        return result == 0 && own && network->landlock_suffices && network->has_getfd ? CALL_PROCEED : result;
    }
    struct endpoint endpoint;
    int result = read_endpoint(call, socket, address, &endpoint);
    if (result < 0) {
        return result;
    }
    bool for_resolver = is_judged_by_query(call, endpoint);
    if (for_resolver || (socket->type == SOCK_STREAM && listeners_is_proxy(&network->listeners, endpoint))) {
        return clients_redirect(
            call, socket, address,
            (struct expected_client){.resolver = for_resolver ? *address : (struct address){.length = 0},
                                     .dialing = -1});
    }
    result = permit_host(&call->auth, endpoint, NULL);
    bool is_proxy = result == 0 && socket->type == SOCK_STREAM && swap_is_behind(&call->auth, endpoint);
    if (is_proxy || (result == 0 && socket->type == SOCK_STREAM && swap_is_due(&call->auth, endpoint))) {
        return redirect_to_swap(call, socket, address, is_proxy);
    }
    return result;
}

int destination_permit_message(struct call *call, const struct socket *socket, struct message *message) {
    if (socket->family == AF_UNIX) {
        bool own = false;
        return local_permit(call, socket, &message->address, &own);
    }
    struct endpoint endpoint;
    int result = read_endpoint(call, socket, &message->address, &endpoint);
    if (result < 0) {
        return result;
    }
    if (!is_judged_by_query(call, endpoint)) {
        return permit_host(&call->auth, endpoint, NULL);
    }
    /* MSG_MORE would let bytes that are written later join the query. */
    return call->args.flags & MSG_MORE ? -EACCES : resolver_permit_message(call, message);
}
