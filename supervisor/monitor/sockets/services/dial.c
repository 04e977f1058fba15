#include "supervisor/monitor/sockets/services/dial.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "policy/base/file.h"
#include "supervisor/helpers/protocol/messages.h"
#include "supervisor/monitor/sockets/hosts/lookup.h"
#include "supervisor/monitor/sockets/hosts/permit.h"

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

int dial_permit(struct client *client, struct endpoint target) {
    return client_permit(client, permit_route, &(struct route){.address = target});
}

static int error_of(int socket) {
    int error = 0;
    getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return -error;
}

int dial_start(const struct address *address) {
    AUTO_FD int server = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (server < 0 || (connect(server, &address->any, address->length) < 0 && errno != EINPROGRESS)) {
        return -errno;
    }
    int error = error_of(server);
    return error < 0 ? error : take_fd(&server);
}

int dial_finish(int socket, int seconds) {
    AUTO_FD int server = socket;
    int ready =
        (int)TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = server, .events = POLLOUT}, 1, seconds * 1000));
    int error = ready > 0 ? error_of(server) : -ETIMEDOUT;
    return error < 0 ? error : fcntl(server, F_SETFL, 0) < 0 ? -errno : take_fd(&server);
}

int dial(const struct address *address) {
    int server = dial_start(address);
    return server < 0 ? server : dial_finish(server, DIAL_SECONDS);
}

int dial_host(struct client *client, struct endpoint target, int family, bool judged) {
    struct addrinfo *list = NULL;
    if (lookup_addresses(NULL, target.host, family, 0, &list) != 0) {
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

void dial_prepare_for_helper(int socket) {
    const struct timeval idle = {.tv_sec = PROXY_IDLE_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof idle);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &idle, sizeof idle);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}
