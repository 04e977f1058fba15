#include "supervisor/monitor/sockets/services/clients.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/thread.h"
#include "supervisor/monitor/call/wait.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/services/proxy.h"
#include "supervisor/monitor/sockets/services/resolver.h"
#include "supervisor/monitor/sockets/services/swap.h"

enum { PORTS = 1 << 16, MAX_CLIENTS = 2048, PAUSE_US = 10 * 1000 };
/* The most that serving a client holds at once: its socket, a resolver's, and a pair for the helper. */
enum { DESCRIPTORS_PER_CLIENT = 4 };

static void free_client(struct client *client) {
    close_fd(&client->socket);
    close_fd(&client->expected.dialing);
    caller_release(&client->auth.caller);
    arena_free(&client->arena);
    free(client);
}

static void give_back_share(const struct client *client) {
    client->auth.plan->network->listeners.client_count--;
    client->shared->waits->descriptors -= DESCRIPTORS_PER_CLIENT;
}

static void *serve(void *argument) {
    struct client *client = argument;
    if (client->datagram_length) {
        resolver_serve_datagram(client);
    } else if (client->expected.resolver.length) {
        resolver_serve_stream(client);
    } else if (client->expected.server.length && !client->expected.is_proxy) {
        swap_serve_redirected(client);
    } else {
        proxy_serve(client);
    }
    give_back_share(client);
    free_client(client);
    return NULL;
}

/*
 * Returns NULL once a thread owns the client, or else why it cannot be served. Clients leave a quarter of the
 * descriptor budget to calls that wait, such as a blocking connect.
 */
static const char *start_serving(struct client *client) {
    int count = ++client->auth.plan->network->listeners.client_count;
    int descriptors = atomic_fetch_add(&client->shared->waits->descriptors, DESCRIPTORS_PER_CLIENT) +
                      DESCRIPTORS_PER_CLIENT;
    const char *obstacle = NULL;
    if (count > MAX_CLIENTS) {
        obstacle = arena_printf(&client->arena, "%d of this command's are waiting already", MAX_CLIENTS);
    } else if (descriptors > wait_descriptor_budget() / 4 * 3) {
        obstacle = "those that wait already have used up permwrap's descriptors; raise `ulimit -Hn`";
    } else if (thread_start_detached(serve, client) < 0) {
        obstacle = WAIT_NO_THREADS;
    }
    if (obstacle) {
        give_back_share(client);
    }
    return obstacle;
}

static bool receive_client(const struct listener *listener, struct client *client) {
    struct address *from = &client->from;
    from->length = sizeof from->storage;
    if (listener->type == SOCK_STREAM) {
        return (client->socket = accept4(listener->socket, &from->any, &from->length, SOCK_CLOEXEC)) >= 0;
    }
    ssize_t length =
        recvfrom(listener->socket, client->datagram, sizeof client->datagram, 0, &from->any, &from->length);
    client->datagram_length = length > 0 ? (size_t)length : 0;
    return length > 0 && (client->socket = fcntl(listener->socket, F_DUPFD_CLOEXEC, 0)) >= 0;
}

/* A stream connects once, so its entry is used up. A datagram socket may send many queries. */
static bool is_expected(const struct listener *listener, struct client *client) {
    pthread_mutex_t *lock = &listener->plan->network->listeners.lock;
    pthread_mutex_lock(lock);
    struct expected_client **entry = &listener->expected[address_port(&client->from)];
    client->expected = *entry ? **entry : (struct expected_client){.dialing = -1};
    if (listener->type == SOCK_STREAM) {
        free(*entry);
        *entry = NULL;
    }
    pthread_mutex_unlock(lock);
    client->auth.caller.pid = client->auth.caller.tid = client->expected.pid;
    return client->expected.pid != 0;
}

static void *accept_clients(void *argument) {
    const struct listener *listener = argument;
    for (;;) {
        struct client *client = must_realloc(NULL, sizeof *client);
        *client = (struct client){
            .socket = -1,
            .expected.dialing = -1,
            .shared = listener->shared,
            .auth = authorization_for(listener->plan, &listener->shared->ancestry, &client->arena, 0)};
        if (!receive_client(listener, client)) {
            usleep(PAUSE_US); /* descriptors may have run out */
        } else if (is_expected(listener, client)) {
            const char *obstacle = start_serving(client);
            if (!obstacle) {
                continue;
            }
            authorize_refuse(&client->auth, "a request to the proxy or the resolver", obstacle, false);
            authorize_report(&client->auth, 0);
        }
        free_client(client);
    }
    return NULL;
}

static int start_accepting(struct listener *listener, int type, struct call *call) {
    int result = listener_open(listener, type);
    if (result < 0 || listener->expected) {
        return result;
    }
    listener->plan = call->plan;
    listener->shared = call->shared;
    /* Pacing, as BBR does it, only costs time on loopback. */
    setsockopt(listener->socket, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
    listener->expected = calloc(PORTS, sizeof(struct expected_client *));
    result = listener->expected ? thread_start_detached(accept_clients, listener) : -ENOMEM;
    if (result < 0) {
        free(listener->expected);
        listener->expected = NULL;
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

/* An IPv6 socket reaches an IPv4 address in its mapped form. */
static struct address as_seen_by(const struct socket *socket, const struct address *ipv4) {
    if (socket->family == AF_INET) {
        return *ipv4;
    }
    struct sockaddr_in6 mapped = {.sin6_family = AF_INET6, .sin6_port = ipv4->v4.sin_port};
    mapped.sin6_addr.s6_addr32[2] = htonl(UINT16_MAX);
    mapped.sin6_addr.s6_addr32[3] = ipv4->v4.sin_addr.s_addr;
    return address_from((const struct sockaddr *)&mapped, sizeof mapped);
}

int clients_redirect(struct call *call, const struct socket *socket, struct address *address,
                     struct expected_client client) {
    struct listeners *listeners = &network_of(call)->listeners;
    struct listener *listener = socket->type == SOCK_STREAM ? &listeners->stream : &listeners->datagram;
    if (socket->family == AF_INET6) {
        setsockopt(socket->fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    client.pid = call_pid(call);
    unsigned port = port_of(socket);
    pthread_mutex_lock(&listeners->lock);
    int result = port ? start_accepting(listener, socket->type, call) : -EADDRNOTAVAIL;
    if (result == 0) {
        if (listener->expected[port]) {
            close_fd(&listener->expected[port]->dialing);
        }
        listener->expected[port] = must_realloc(listener->expected[port], sizeof client);
        *listener->expected[port] = client;
        *address = as_seen_by(socket, &listener->address);
    } else {
        close_fd(&client.dialing);
    }
    pthread_mutex_unlock(&listeners->lock);
    return result;
}
