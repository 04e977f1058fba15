#include "supervisor/monitor/sockets/doors.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "preload/protocol/protocol.h"
#include "supervisor/kernel/thread.h"
#include "supervisor/monitor/sockets/dns/resolver.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/proxy/proxy.h"

enum { PORTS = 1 << 16, MAX_VISITS = 2048, PAUSE_US = 10 * 1000 };

static int open_door(struct door *door, int type) {
    if (door->address.length) {
        return 0;
    }
    const struct sockaddr_in any_port = {.sin_family = AF_INET,
                                         .sin_addr.s_addr =
                                             htonl(type == SOCK_DGRAM ? RESOLVER_DOOR : INADDR_LOOPBACK)};
    AUTO_FD int fd = socket(AF_INET, type | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&any_port, sizeof any_port) < 0 ||
        (type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0)) {
        return -errno;
    }
    door->type = type;
    door->socket = take_fd(&fd);
    return address_of(door->socket, &door->address);
}

int doors_open_proxy(struct doors *doors) {
    int result = open_door(&doors->stream, SOCK_STREAM);
    doors->proxy_port = address_port(&doors->stream.address);
    return result < 0 ? result : (int)doors->proxy_port;
}

bool doors_is_proxy(const struct doors *doors, struct endpoint address) {
    return address.port && address.port == doors->proxy_port && strcmp(address.host, "127.0.0.1") == 0;
}

int visit_permit(struct visit *visit, int (*permit)(struct authorization *auth, const void *argument),
                 const void *argument) {
    int result = 0;
    while ((result = permit(&visit->auth, argument)) == NEEDS_PROMPT &&
           (result = authorize_ask(&visit->auth)) == 0) {
    }
    authorize_report(&visit->auth, 0);
    return result;
}

static void end_visit(struct visit *visit) {
    visit->auth.plan->network->doors.visits--;
    close_fd(&visit->socket);
    caller_release(&visit->auth.caller);
    arena_free(&visit->arena);
    free(visit);
}

static void *serve(void *argument) {
    struct visit *visit = argument;
    if (visit->datagram_length) {
        resolver_serve_datagram(visit);
    } else if (visit->guest.resolver.length) {
        resolver_serve_stream(visit);
    } else {
        proxy_serve(visit);
    }
    end_visit(visit);
    return NULL;
}

static bool arrive(const struct door *door, struct visit *visit) {
    struct address *from = &visit->from;
    from->length = sizeof from->storage;
    if (door->type == SOCK_STREAM) {
        return (visit->socket = accept4(door->socket, &from->any, &from->length, SOCK_CLOEXEC)) >= 0;
    }
    ssize_t length =
        recvfrom(door->socket, visit->datagram, sizeof visit->datagram, 0, &from->any, &from->length);
    visit->datagram_length = length > 0 ? (size_t)length : 0;
    return length > 0 && (visit->socket = fcntl(door->socket, F_DUPFD_CLOEXEC, 0)) >= 0;
}

static bool is_expected(struct doors *doors, const struct door *door, struct visit *visit) {
    pthread_mutex_lock(&doors->lock);
    struct guest **place = &door->guests[address_port(&visit->from)];
    visit->guest = *place ? **place : (struct guest){0};
    if (door->type == SOCK_STREAM) {
        free(*place);
        *place = NULL;
    }
    pthread_mutex_unlock(&doors->lock);
    visit->auth.caller.pid = visit->auth.caller.tid = visit->guest.pid;
    return visit->guest.pid != 0;
}

static void *attend(void *argument) {
    const struct door *door = argument;
    struct doors *doors = &door->plan->network->doors;
    for (;;) {
        struct visit *visit = must_realloc(NULL, sizeof *visit);
        *visit = (struct visit){.socket = -1,
                                .auth = authorization_for(door->plan, door->ancestry, &visit->arena, 0)};
        bool arrived = arrive(door, visit);
        if (++doors->visits > MAX_VISITS || !arrived || !is_expected(doors, door, visit) ||
            thread_start_detached(serve, visit) < 0) {
            end_visit(visit);
        }
        if (!arrived) {
            usleep(PAUSE_US); /* descriptors may have run out */
        }
    }
    return NULL;
}

static int attend_door(struct door *door, int type, struct call *call) {
    int result = open_door(door, type);
    if (result < 0 || door->guests) {
        return result;
    }
    door->plan = call->plan;
    door->ancestry = &call->shared->ancestry;
    /* Pacing, as BBR does it, only costs time on loopback. */
    setsockopt(door->socket, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
    door->guests = calloc(PORTS, sizeof(struct guest *));
    result = door->guests ? thread_start_detached(attend, door) : -ENOMEM;
    if (result < 0) {
        free(door->guests);
        door->guests = NULL;
    }
    return result;
}

/* The socket's port, which it gets now if it has none. */
static unsigned port_of(const struct socket *socket) {
    const struct sockaddr_in6 any = {.sin6_family = (sa_family_t)socket->family};
    struct address own;
    if (address_of(socket->fd, &own) == 0 && !address_port(&own) &&
        bind(socket->fd, (const struct sockaddr *)&any, sizeof any) == 0) {
        address_of(socket->fd, &own);
    }
    return address_port(&own);
}

static struct address as_seen_by(const struct socket *socket, const struct address *door) {
    if (socket->family == AF_INET) {
        return *door;
    }
    struct sockaddr_in6 mapped = {.sin6_family = AF_INET6, .sin6_port = door->v4.sin_port};
    mapped.sin6_addr.s6_addr32[2] = htonl(UINT16_MAX);
    mapped.sin6_addr.s6_addr32[3] = door->v4.sin_addr.s_addr;
    return address_from((const struct sockaddr *)&mapped, sizeof mapped);
}

int doors_admit(struct call *call, const struct socket *socket, struct address *address, bool for_resolver) {
    struct doors *doors = &network_of(call)->doors;
    struct door *door = socket->type == SOCK_STREAM ? &doors->stream : &doors->datagram;
    if (socket->family == AF_INET6) {
        setsockopt(socket->fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    const struct guest guest = {call_pid(call), for_resolver ? *address : (struct address){.length = 0}};
    unsigned port = port_of(socket);
    pthread_mutex_lock(&doors->lock);
    int result = port ? attend_door(door, socket->type, call) : -EADDRNOTAVAIL;
    if (result == 0) {
        door->guests[port] = memcpy(must_realloc(door->guests[port], sizeof guest), &guest, sizeof guest);
        *address = as_seen_by(socket, &door->address);
    }
    pthread_mutex_unlock(&doors->lock);
    return result;
}
