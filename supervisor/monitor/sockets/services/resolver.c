#include "supervisor/monitor/sockets/services/resolver.h"

#include <errno.h>
#include <resolv.h>
#include <string.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/monitor/call/wait.h"
#include "supervisor/monitor/sockets/hosts/permit.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/services/dns_packet.h"

enum { TIMEOUT_SECONDS = 5, HELPER_SECONDS = 10, LENGTH_BYTES = 2 };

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

/* A program also tries a name with each search domain appended. Those get the answer that the name got. */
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
    /* A reverse look-up names no host to connect to, and is mostly for display. It never prompts. */
    bool is_reverse = ends_with(name, ".arpa") && !ends_with(name, ".home.arpa");
    if (host_kind(name) != HOST_NAME || (is_reverse && known != ACTION_ALLOW)) {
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
    struct authorization *auth;
    const struct address *resolver;
    bool is_stream;
    struct dns_query query;
    unsigned char answer[NS_MAXMSG];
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

static size_t receive_packet(int socket, bool is_stream, unsigned char bytes[NS_MAXMSG]) {
    uint16_t prefix = 0;
    if (is_stream && recv(socket, &prefix, LENGTH_BYTES, MSG_WAITALL) != LENGTH_BYTES) {
        return 0;
    }
    ssize_t length = recv(socket, bytes, is_stream ? ntohs(prefix) : NS_MAXMSG, MSG_WAITALL);
    return length < NS_HFIXEDSZ || (is_stream && length != ntohs(prefix)) ? 0 : (size_t)length;
}

/* Has the helper read a packet. Returns 0, or -EACCES with the reason noted. */
static int read_packet(struct authorization *auth, struct helper_request request) {
    struct helper *helper = &auth->plan->network->helper;
    request.client = -1;
    request.seconds = HELPER_SECONDS;
    AUTO_FD int channel = helper_ask(helper, &request);
    if (channel < 0) {
        authorize_refuse(auth, "a DNS query", helper_explain(helper, auth->arena, channel), false);
    }
    return channel < 0 ? -EACCES : 0;
}

/* Fills in the exchange's query. Returns 0, -EINVAL if the packet is not a plain query, or -EACCES. */
static int read_query(struct exchange *exchange, const unsigned char *packet, size_t length) {
    struct dns_question question;
    int result = read_packet(exchange->auth, (struct helper_request){.kind = JOB_DNS_QUERY,
                                                                     .packet = packet,
                                                                     .packet_length = length,
                                                                     .reply = &question,
                                                                     .reply_size = sizeof question});
    return result < 0 || dns_build_query(exchange->auth->arena, &question, &exchange->query) ? result
                                                                                             : -EINVAL;
}

/* Remembers that the answer's addresses belong to the name. Returns false if the helper failed. */
static bool record_addresses(struct exchange *exchange, size_t length) {
    struct authorization *auth = exchange->auth;
    struct dns_records records;
    if (read_packet(auth, (struct helper_request){.kind = JOB_DNS_ANSWER,
                                                  .packet = exchange->answer,
                                                  .packet_length = length,
                                                  .reply = &records,
                                                  .reply_size = sizeof records}) < 0) {
        return false;
    }
    for (size_t i = 0; i < records.count && i < COUNT(records.offsets); i++) {
        const char *address = dns_address_at(auth->arena, exchange->answer, length, records.offsets[i]);
        if (address) {
            host_names_add_address(&auth->plan->network->host_names, address, exchange->query.name);
        }
    }
    return true;
}

/* Sends the query to the resolver, and records the addresses in its answer. Returns that one's length, or 0.
 */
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
    return record_addresses(exchange, length) ? (long)length : 0;
}

static struct exchange *new_exchange(struct authorization *auth, const struct address *resolver,
                                     bool is_stream) {
    struct exchange *exchange = arena_alloc(auth->arena, sizeof *exchange);
    exchange->auth = auth;
    exchange->resolver = resolver;
    exchange->is_stream = is_stream;
    return exchange;
}

/*
 * An unconnected socket expects the answer from the resolver's own address, so the answer goes straight to
 * it. To learn the addresses, the supervisor first sends the same query for itself.
 */
int resolver_permit_message(struct call *call, struct message *message) {
    struct exchange *exchange = new_exchange(&call->auth, &message->address, false);
    size_t length = message->length < NS_PACKETSZ ? message->length : NS_PACKETSZ;
    int result = message_copy(call, message, 0, exchange->answer, length);
    call_release_names(call);
    if (result == 0 && (result = read_query(exchange, exchange->answer, length)) == -EINVAL) {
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
    size_t answer_length = 0;
    if (length > 0 && read_query(exchange, bytes, length) == 0) {
        answer_length = client_permit(client, permit_query, exchange->query.name) == 0
                            ? (size_t)forward(exchange)
                            : dns_build_refusal(&exchange->query, exchange->answer);
    }
    authorize_report(&client->auth, 0);
    return answer_length;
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
