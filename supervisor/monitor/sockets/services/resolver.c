#include "supervisor/monitor/sockets/services/resolver.h"

#include <errno.h>
#include <resolv.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/monitor/call/wait.h"
#include "supervisor/monitor/sockets/hosts/permit.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/services/packet.h"

enum { TIMEOUT_SECONDS = 5, LENGTH_BYTES = 2 };

/* What /etc/resolv.conf says now. It changes when the machine joins another network. */
struct configuration {
    const char *servers[MAXNS];
    const char *domains[MAXDNSRCH];
};

static struct configuration read_configuration(struct arena *arena) {
    struct configuration configuration = {0};
    struct __res_state state = {0};
    if (res_ninit(&state) < 0) {
        return configuration;
    }
    for (int i = 0; i < state.nscount; i++) {
        const struct sockaddr_in6 *v6 = state._u._ext.nsaddrs[i];
        if (state.nsaddr_list[i].sin_family == AF_INET) {
            configuration.servers[i] = host_from_address(arena, AF_INET, &state.nsaddr_list[i].sin_addr);
        } else if (v6) {
            configuration.servers[i] = host_from_address(arena, AF_INET6, &v6->sin6_addr);
        }
    }
    for (size_t i = 0; i < MAXDNSRCH && state.dnsrch[i]; i++) {
        configuration.domains[i] = host_normal(arena, state.dnsrch[i]);
    }
    res_nclose(&state);
    return configuration;
}

bool resolver_is_at(struct arena *arena, struct endpoint address) {
    const struct configuration configuration =
        address.port == DNS_PORT ? read_configuration(arena) : (struct configuration){0};
    for (size_t i = 0; i < MAXNS; i++) {
        if (same_text(configuration.servers[i], address.host)) {
            return true;
        }
    }
    return false;
}

/* A program also tries a name with each search domain appended. The answer about the name stands for those.
 */
static enum action answer_without_domain(struct authorization *auth, const char *name) {
    const struct configuration configuration = read_configuration(auth->arena);
    for (size_t i = 0; i < MAXDNSRCH; i++) {
        const char *domain = configuration.domains[i];
        const char *suffix = domain ? arena_printf(auth->arena, ".%s", domain) : NULL;
        const char *short_name = suffix && ends_with(name, suffix)
                                     ? arena_strndup(auth->arena, name, strlen(name) - strlen(suffix))
                                     : "";
        if (strchr(short_name, '.')) {
            return permit_known_answer(auth, short_name);
        }
    }
    return ACTION_ASK;
}

static int permit_query(struct authorization *auth, const void *argument) {
    const char *name = argument;
    enum action known = permit_known_answer(auth, name);
    /* Programs ask for the names of addresses only to show them, and none of these is a host to go to. */
    bool is_needless = ends_with(name, ".arpa") && !ends_with(name, ".home.arpa");
    if (host_kind(name) != HOST_NAME || (is_needless && known != ACTION_ALLOW)) {
        return -EACCES;
    }
    enum action inherited = known == ACTION_ASK ? answer_without_domain(auth, name) : ACTION_ASK;
    if (inherited != ACTION_ASK) {
        return inherited == ACTION_ALLOW ? 0 : -EACCES;
    }
    return permit_lookup(auth, (struct endpoint){name, 0});
}

/* One query and its answer. */
struct exchange {
    struct arena *arena;
    struct host_names *known;
    const struct address *resolver;
    bool is_stream;
    struct query_packet query;
    unsigned char answer[DNS_LONGEST_ANSWER];
};

static void limit_waits(int socket) {
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

/* On a stream, each packet follows its length. */
static bool send_packet(int socket, bool is_stream, const unsigned char *bytes, size_t length) {
    const uint16_t prefix = htons((uint16_t)length);
    return (!is_stream || send(socket, &prefix, LENGTH_BYTES, MSG_NOSIGNAL | MSG_MORE) == LENGTH_BYTES) &&
           send(socket, bytes, length, MSG_NOSIGNAL) == (ssize_t)length;
}

static size_t receive_packet(int socket, bool is_stream, unsigned char bytes[DNS_LONGEST_ANSWER]) {
    uint16_t prefix = 0;
    if (is_stream && recv(socket, &prefix, LENGTH_BYTES, MSG_WAITALL) != LENGTH_BYTES) {
        return 0;
    }
    ssize_t length = recv(socket, bytes, is_stream ? ntohs(prefix) : DNS_LONGEST_ANSWER, MSG_WAITALL);
    return length < DNS_HEADER || (is_stream && length != ntohs(prefix)) ? 0 : (size_t)length;
}

/* Asks the resolver and enters what it says in the book. Returns the answer's length, or 0. */
static long forward(void *argument) {
    struct exchange *exchange = argument;
    const struct address *resolver = exchange->resolver;
    AUTO_FD int link =
        socket(resolver->any.sa_family, (exchange->is_stream ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0);
    limit_waits(link);
    if (link < 0 || connect(link, &resolver->any, resolver->length) < 0 ||
        !send_packet(link, exchange->is_stream, exchange->query.bytes, exchange->query.length)) {
        return 0;
    }
    size_t length = receive_packet(link, exchange->is_stream, exchange->answer);
    if (length == 0 || memcmp(exchange->answer, exchange->query.bytes, sizeof(uint16_t)) != 0) {
        return 0;
    }
    const char **hosts = NULL;
    for (size_t i = packet_read_addresses(exchange->arena, exchange->answer, length, &hosts); i-- > 0;) {
        host_names_add_address(exchange->known, hosts[i], exchange->query.name);
    }
    return (long)length;
}

static struct exchange *new_exchange(struct authorization *auth, const struct address *resolver,
                                     bool is_stream) {
    struct exchange *exchange = arena_alloc(auth->arena, sizeof *exchange);
    exchange->arena = auth->arena;
    exchange->known = &auth->plan->network->host_names;
    exchange->resolver = resolver;
    exchange->is_stream = is_stream;
    return exchange;
}

/* Such a program wants the answer from the resolver's own address, so the supervisor asks first, for itself.
 */
int resolver_permit_message(struct call *call, struct message *message) {
    struct exchange *exchange = new_exchange(&call->auth, &message->address, false);
    size_t length = message->length < DNS_LONGEST_QUERY ? message->length : DNS_LONGEST_QUERY;
    int result = message_copy(call, message, 0, exchange->answer, length);
    if (result == 0 && !packet_read_query(call->arena, exchange->answer, length, &exchange->query)) {
        call_refuse(call, "a message to the resolver", "it is not a plain query about one name", false);
        return -EACCES;
    }
    result = result < 0 ? result : permit_query(&call->auth, exchange->query.name);
    if (result == 0) {
        wait_for_work(call, forward, exchange);
        message->bytes = exchange->query.bytes;
        message->length = exchange->query.length;
    }
    return result;
}

/* Returns the length of the answer, or 0 if there is none. */
static size_t answer(struct client *client, struct exchange *exchange, const unsigned char *bytes,
                     size_t length) {
    if (!packet_read_query(exchange->arena, bytes, length, &exchange->query)) {
        return 0;
    }
    return client_permit(client, permit_query, exchange->query.name) == 0
               ? (size_t)forward(exchange)
               : packet_refuse(&exchange->query, exchange->answer);
}

void resolver_serve_datagram(struct client *client) {
    struct exchange *exchange = new_exchange(&client->auth, &client->expected.resolver, false);
    size_t length = answer(client, exchange, client->datagram, client->datagram_length);
    if (length > 0) {
        sendto(client->socket, exchange->answer, length, MSG_DONTWAIT, &client->from.any,
               client->from.length);
    }
}

void resolver_serve_stream(struct client *client) {
    enum { MAX_QUERIES = 100 };
    struct exchange *exchange = new_exchange(&client->auth, &client->expected.resolver, true);
    limit_waits(client->socket);
    for (int served = 0; served < MAX_QUERIES; served++) {
        size_t length = answer(client, exchange, exchange->answer,
                               receive_packet(client->socket, true, exchange->answer));
        if (length == 0 || !send_packet(client->socket, true, exchange->answer, length)) {
            return;
        }
    }
}
