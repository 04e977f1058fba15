#include "supervisor/monitor/sockets/services/swap.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/rules/wildcard.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/services/dial.h"
#include "supervisor/monitor/sockets/state/served_ports.h"
#include "supervisor/secrets/clients.h"

/* How long an IPv6 address has before the name's IPv4 ones are tried, as the client itself would have. */
enum { SSH_PORT = 22, IPV6_SECONDS = 2, FIRST_REPORT_SECONDS = 30 };

/* Why a token was not sent. The quiet ones are often of no concern, since most requests need no token. */
static const struct {
    const char *why;
    bool is_quiet;
} OBSTACLES[SWAP_EVENTS] = {
    [SWAP_BUSY] =
        {"too many connections are open; the limit is 2048, or less if `ulimit -Hn` or `ulimit -u` is low",
         false},
    [SWAP_HELLO] = {"the program has authorities of its own, and would not trust permwrap's", true},
    [SWAP_UNVERIFIED] =
        {"the server did not prove to be that host; if its authority is a private one, name it in "
         "SSL_CERT_FILE",
         false},
    [SWAP_WANTS_IDENTITY] = {"the server asks for the program's own certificate", true},
    [SWAP_NOT_HTTP] = {"the connection does not speak HTTP", true},
    [SWAP_DISTRUSTED] =
        {"the program did not trust permwrap's certificate; its next connections go straight to the server",
         false},
    [SWAP_OTHER_SITE] = {"the request is a TRACE, or names another site", false},
    [SWAP_BAD_REQUEST] = {"the request is malformed, or its head takes over 64 KiB or 10 seconds", false},
};

/* The tokens that a connection may use. */
struct offers {
    struct offer {
        const struct secret *secret;
        struct endpoint site;
    } * items;
    size_t count;
};

static void explain(struct authorization *auth, const struct offer *offer, const char *why, bool is_quiet) {
    authorize_refuse(auth,
                     arena_printf(auth->arena, "sending the token from %s to %s", offer->secret->name,
                                  endpoint_text(auth->arena, offer->site)),
                     why, is_quiet);
}

static void add_offer(struct authorization *auth, struct offers *offers, struct offer offer) {
    if (secret_is_for(offer.secret, offer.site)) {
        ARENA_PUSH(auth->arena, offers->items, offers->count, offer);
    } else if (wildcard_in(offer.site.host, offer.secret->likely_hosts) && offer.site.port != SSH_PORT) {
        explain(auth, &offer, "that is not among its hosts; to add it, list them all in sandbox.secrets",
                true);
    }
}

/* Every name of loopback leads to the same server, and needs no look-up. */
static struct offers offers_for(struct authorization *auth, struct endpoint target) {
    const struct secrets *secrets = &auth->plan->authority->secrets;
    enum host_kind kind = host_kind(target.host);
    const char **names = NULL;
    size_t count = kind == HOST_NAME
                       ? 0
                       : host_names_of(&auth->plan->network->host_names, auth->arena, target.host, &names);
    ARENA_PUSH(auth->arena, names, count, target.host);
    struct offers offers = {0};
    for (size_t n = 0; n < secrets->count; n++) {
        const struct secret *secret = &secrets->items[n];
        for (size_t i = 0; i < count; i++) {
            const struct offer offer = {secret, {names[i], target.port}};
            if (host_kind(names[i]) != HOST_LOOPBACK || !secret_is_for(secret, offer.site)) {
                add_offer(auth, &offers, offer);
            }
        }
        for (size_t i = 0; kind == HOST_LOOPBACK && i < secret->site_count; i++) {
            if (secret->sites[i].port == target.port && host_kind(secret->sites[i].host) == HOST_LOOPBACK) {
                add_offer(auth, &offers, (struct offer){secret, secret->sites[i]});
            }
        }
    }
    if (offers.count > 0 && kind == HOST_LOOPBACK &&
        served_ports_have(auth->arena, auth->plan->places, target.port)) {
        explain(auth, offers.items, "a command has listened at that port, and would get to see it", true);
        offers.count = 0;
    }
    return offers;
}

bool swap_is_due(struct authorization *auth, struct endpoint target) {
    return auth->plan->authority && offers_for(auth, target).count > 0;
}

static bool is_at(struct authorization *auth, struct endpoint proxy, struct endpoint address) {
    if (!proxy.host || proxy.port != address.port) {
        return false;
    }
    const char **names = NULL;
    size_t count = host_names_of(&auth->plan->network->host_names, auth->arena, address.host, &names);
    while (count > 0 && strcmp(names[count - 1], proxy.host) != 0) {
        count--;
    }
    return count > 0 || same_text(proxy.host, address.host) ||
           (host_kind(proxy.host) == HOST_LOOPBACK && host_kind(address.host) == HOST_LOOPBACK);
}

bool swap_is_behind(struct authorization *auth, struct endpoint address) {
    const struct secrets *secrets = auth->plan->authority ? &auth->plan->authority->secrets : NULL;
    for (size_t i = 0; secrets && i < PROXY_VARIABLE_COUNT + secrets->proxy_count; i++) {
        const struct upstream_proxy proxy =
            i < PROXY_VARIABLE_COUNT
                ? auth->plan->network->upstream.proxies[i]
                : upstream_read_url(auth->arena, secrets->proxies[i - PROXY_VARIABLE_COUNT]);
        if (is_at(auth, proxy.endpoint, address)) {
            if (!proxy.speaks_http) {
                authorize_refuse(
                    auth, "sending tokens through a SOCKS or HTTPS proxy",
                    "permwrap cannot see into it; name an HTTP proxy, or keep the variable in sandbox.env",
                    true);
            }
            return proxy.speaks_http;
        }
    }
    return false;
}

/* Returns the order's length, and drops the offers that do not fit. */
static size_t write_order(struct authorization *auth, struct swap_order *order, struct offers *offers) {
    size_t length = 0;
    size_t count = 0;
    for (size_t n = 0; n < offers->count; n++) {
        const struct offer *offer = &offers->items[n];
        const struct secret *secret = offer->secret;
        size_t room = sizeof order->tokens - length;
        size_t size =
            1 + (size_t)snprintf(order->tokens + length, room, "%s%c%s%c%s%c%s", offer->site.host, 0,
                                 secret->value, 0, secret->stand_in, 0, secret->is_base64 ? "base64" : "");
        if (size > room) {
            explain(auth, offer, "the tokens for one host may have 64 KiB together", false);
        } else {
            offers->items[count++] = *offer;
            length += size;
        }
    }
    offers->count = count;
    return offsetof(struct swap_order, tokens) + length;
}

/* Returns false if the helper must not go on. */
static bool take_report(struct client *client, const struct offer *offer, enum swap_event event,
                        struct swap_answer *ret_answer) {
    struct authorization *auth = &client->auth;
    struct authority *authority = auth->plan->authority;
    pid_t pid = caller_pid(&auth->caller);
    if (event == SWAP_USED) {
        struct arena arena = {0};
        int result =
            audit_write(auth->plan->audit, &(struct audit_record){.event = EVENT_SECRET,
                                                                  .pid = pid,
                                                                  .value = endpoint_text(&arena, offer->site),
                                                                  .reason = offer->secret->name});
        arena_free(&arena);
        return result == 0;
    }
    const struct lineage *caller = caller_lineage(&auth->caller);
    const char *program = caller ? caller->file : "";
    if (event == SWAP_HELLO) {
        *ret_answer = client_judge(authority, auth->arena, pid, program);
    } else if (event == SWAP_DISTRUSTED) {
        client_note(authority, pid, program, CLIENT_REJECTS);
    }
    if (!ret_answer->trusts_authority) {
        explain(auth, offer, OBSTACLES[event].why, OBSTACLES[event].is_quiet);
        authorize_report(auth, 0);
    }
    return event != SWAP_BUSY;
}

/* Returns 0 when the helper has closed the channel, or -EPROTO. */
static int converse(struct client *client, const struct swap_route *route, const struct offers *offers,
                    int channel, struct swap_report report) {
    AUTO_FD int first_server = route->server;
    unsigned servers = 0;
    unsigned told = 0; /* so that a client cannot make the notices pile up */
    for (ssize_t size = sizeof report; size > 0;
         size = TEMP_FAILURE_RETRY(recv(channel, &report, sizeof report, MSG_TRUNC))) {
        if (size != sizeof report || report.event >= SWAP_EVENTS ||
            (report.event != SWAP_NEEDS_SERVER && report.token >= offers->count) ||
            (report.event == SWAP_NEEDS_SERVER && ++servers > 2)) {
            return -EPROTO;
        }
        struct swap_answer answer = {0};
        AUTO_FD int server = -1;
        if (report.event == SWAP_NEEDS_SERVER) {
            server = servers == 1 ? take_fd(&first_server) : route->dial_again(client, route->argument);
            dial_prepare_for_helper(server);
        } else if (!(told & 1U << report.event) &&
                   !take_report(client, &offers->items[report.token], report.event, &answer)) {
            break;
        }
        told |= report.event == SWAP_USED ? 0 : 1U << report.event;
        transport_send(channel, &(struct iovec){&answer, sizeof answer}, 1, (int[]){server, -1});
    }
    return 0;
}

void swap_serve(struct client *client, const struct swap_route *route) {
    struct authorization *auth = &client->auth;
    struct authority *authority = auth->plan->authority;
    struct offers offers = offers_for(auth, route->target);
    struct swap_order *order = must_realloc(NULL, sizeof *order);
    order->port = (uint16_t)route->target.port;
    order->is_local =
        offers.count > 0 && !route->is_by_proxy && host_kind(route->target.host) == HOST_LOOPBACK;
    struct swap_report report = {0};
    const struct helper_request request = {
        JOB_SWAP,      route->client,       order, write_order(auth, order, &offers), &report,
        sizeof report, FIRST_REPORT_SECONDS};
    dial_prepare_for_helper(route->client);
    int result = authority_prepare(authority);
    AUTO_FD int channel = result < 0 ? result : helper_ask(&authority->helper, &request);
    free(order);
    if (channel < 0) {
        close(route->server);
    }
    result = channel < 0 ? channel : converse(client, route, &offers, channel, report);
    if (result < 0) {
        authorize_refuse(auth, "a connection to a token's host",
                         helper_explain(&authority->helper, auth->arena, result), false);
    }
    authorize_report(auth, 0);
}

static int dial_address_again(struct client *client, const void *address) {
    (void)client;
    return dial(address);
}

void swap_serve_redirected(struct client *client) {
    struct address address = client->expected.server;
    const struct endpoint target = address_endpoint(&client->arena, &address);
    const struct offers offers = offers_for(&client->auth, target);
    bool has_other_way = target.host[0] == '[' && offers.count > 0 &&
                         host_kind(offers.items[0].site.host) == HOST_NAME &&
                         host_kind(target.host) != HOST_LOOPBACK;
    int server = dial_finish(take_fd(&client->expected.dialing), has_other_way ? IPV6_SECONDS : DIAL_SECONDS);
    if (server < 0 && has_other_way) {
        server = dial_host(client, offers.items[0].site, AF_INET, true);
        server = server < 0 ? dial(&address) : server;
    }
    address.length = sizeof address.storage;
    if (server >= 0 && getpeername(server, &address.any, &address.length) == 0) {
        swap_serve(client,
                   &(struct swap_route){target, false, client->socket, server, dial_address_again, &address});
        return;
    }
    /* The client's connect has succeeded, so a reset is all that it can be told. */
    setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    report("cannot reach %s: %s", endpoint_text(&client->arena, offers.count ? offers.items[0].site : target),
           strerror(server < 0 ? -server : errno));
    close_fd(&server);
}
