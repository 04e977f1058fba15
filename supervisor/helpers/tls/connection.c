#include "supervisor/helpers/tls/connection.h"

#include <ctype.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <string.h>

#include "policy/base/file.h"
#include "supervisor/helpers/network/relay.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/helpers/tls/authority.h"
#include "supervisor/helpers/tls/hello.h"
#include "supervisor/helpers/tls/pump.h"
#include "supervisor/helpers/tls/roots.h"

enum { HANDSHAKE_SECONDS = 30 };

static SSL_CTX *for_clients;
static SSL_CTX *for_servers;

struct connection {
    struct hello hello; /* first, since the client's TLS object points at it */
    int channel;
    struct side client;
    struct side server;
    struct swap swap;
    struct swap_answer answer; /* the latest */
    bool wants_identity;       /* the server has asked for a client's certificate */
};

static bool tell_supervisor(void *argument, enum swap_event event, unsigned token) {
    struct connection *connection = argument;
    const struct swap_report report = {(uint16_t)event, (uint16_t)token};
    int fds[TRANSPORT_MAX_FDS] = {-1, -1};
    bool is_answered =
        file_write_all(connection->channel, &report, sizeof report) == 0 &&
        transport_receive(connection->channel, &connection->answer, sizeof connection->answer, fds) > 0;
    if (event == SWAP_NEEDS_SERVER) {
        connection->server.fd = fds[0];
    }
    return is_answered;
}

static bool get_server(struct connection *connection) {
    side_close(&connection->server);
    return tell_supervisor(connection, SWAP_NEEDS_SERVER, 0) && connection->server.fd >= 0;
}

static void pass_untouched(struct connection *connection) {
    const struct text *early = &connection->hello.bytes;
    side_set_blocking(&connection->client, true);
    side_set_blocking(&connection->server, true);
    if (file_write_all(connection->server.fd, early->data, early->length) == 0) {
        relay_run(connection->client.fd, connection->server.fd,
                  &(struct proxy_request){.head.is_tunnel = true});
    }
}

static void pass_swapping(struct connection *connection, bool is_http2, unsigned token) {
    side_set_blocking(&connection->client, false);
    side_set_blocking(&connection->server, false);
    if (!pump_run(&connection->client, &connection->server, &connection->swap, is_http2)) {
        tell_supervisor(connection, SWAP_BAD_REQUEST, token);
    }
    side_close(&connection->server);
    transport_finish(connection->client.fd);
}

static int note_request_for_identity(SSL *tls, X509 **certificate, EVP_PKEY **key) {
    (void)certificate;
    (void)key;
    ((struct connection *)SSL_get_app_data(tls))->wants_identity = true;
    return 0;
}

/* The client gets the protocol that the server has chosen from the client's own list. */
static int choose_protocol(SSL *tls, const unsigned char **ret_name, unsigned char *ret_length,
                           const unsigned char *offered, unsigned offered_length, void *unused) {
    (void)offered;
    (void)offered_length;
    (void)unused;
    const struct connection *connection = SSL_get_app_data(tls);
    unsigned length = 0;
    SSL_get0_alpn_selected(connection->server.tls, ret_name, &length);
    *ret_length = (unsigned char)length;
    return length ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static const char *chosen_protocol(struct connection *connection) {
    const unsigned char *name = NULL;
    unsigned length = 0;
    SSL_get0_alpn_selected(connection->server.tls, &name, &length);
    return length ? arena_strndup(&connection->swap.arena, (const char *)name, length) : "http/1.1";
}

static bool verify_server(struct connection *connection, const char *host) {
    struct side *server = &connection->server;
    const struct text *protocols = &connection->hello.protocols;
    SSL *tls = server->tls = SSL_new(for_servers);
    if (!tls) {
        return false;
    }
    SSL_set_app_data(tls, connection);
    SSL_set_connect_state(tls);
    SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    side_set_blocking(server, false);
    side_attach(server);
    char *address = authority_bare_address(host);
    bool is_named = address ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), address)
                            : SSL_set1_host(tls, host) &&
                                  SSL_set_tlsext_host_name(tls, arena_strdup(&connection->swap.arena, host));
    OPENSSL_free(address);
    return is_named &&
           SSL_set_alpn_protos(tls, (const unsigned char *)protocols->data, (unsigned)protocols->length) ==
               0 &&
           side_shake_hands(server, HANDSHAKE_SECONDS) && SSL_get0_peer_certificate(tls) &&
           SSL_get_verify_result(tls) == X509_V_OK;
}

/* A client names no server if it has connected to an address, and Java also leaves out `localhost`. */
static const struct swap_pair *token_for_hello(struct connection *connection) {
    struct swap *swap = &connection->swap;
    if (connection->hello.name.length) {
        return swap_find(swap, host_normal(&swap->arena, connection->hello.name.data));
    }
    for (size_t i = 0; i < swap->pair_count; i++) {
        char *address = authority_bare_address(swap->pairs[i].host);
        bool is_address = address != NULL;
        OPENSSL_free(address);
        if (is_address) {
            return &swap->pairs[i];
        }
    }
    return swap_find(swap, "localhost");
}

static void answer_client(struct connection *connection, const struct swap_pair *pair) {
    struct side *client = &connection->client;
    connection->swap.verified = pair->host;
    side_set_blocking(client, false);
    side_attach(client);
    if (authority_certify(client->tls, pair->host) && side_shake_hands(client, HANDSHAKE_SECONDS)) {
        pass_swapping(connection, same_text(chosen_protocol(connection), "h2"), pair->token);
    } else if (ERR_GET_REASON(ERR_peek_error()) > SSL_AD_REASON_OFFSET) {
        tell_supervisor(connection, SWAP_DISTRUSTED, pair->token); /* the client has sent an alert */
    }
}

static void serve_tls(struct connection *connection) {
    connection->client.tls = SSL_new(for_clients);
    const struct swap_pair *pair =
        connection->client.tls && hello_read(&connection->client, &connection->hello)
            ? token_for_hello(connection)
            : NULL;
    if (!pair || !tell_supervisor(connection, SWAP_HELLO, pair->token) ||
        !connection->answer.trusts_authority) {
        pass_untouched(connection);
        return;
    }
    bool is_verified = verify_server(connection, pair->host);
    enum swap_event obstacle = connection->wants_identity && connection->answer.may_have_identity
                                   ? SWAP_WANTS_IDENTITY
                               : !is_verified ? SWAP_UNVERIFIED
                               : word_in(chosen_protocol(connection), "h2 http/1.1 http/1.0") ? SWAP_EVENTS
                                                                                              : SWAP_NOT_HTTP;
    if (obstacle == SWAP_EVENTS) {
        answer_client(connection, pair);
    } else if (tell_supervisor(connection, obstacle, pair->token) && get_server(connection)) {
        pass_untouched(connection);
    }
}

static void serve_first_bytes(struct connection *connection) {
    struct pollfd sources[] = {{.fd = connection->client.fd, .events = POLLIN},
                               {.fd = connection->server.fd, .events = POLLIN}};
    if (poll(sources, COUNT(sources), PROXY_IDLE_SECONDS * 1000) <= 0) {
        return;
    }
    char start[sizeof "PRI "] = "";
    if (!sources[1].revents) {
        recv(connection->client.fd, start, sizeof start - 1, MSG_PEEK);
    }
    if (start[0] == SSL3_RT_HANDSHAKE) {
        serve_tls(connection);
    } else if (connection->swap.is_local && isupper((unsigned char)start[0])) {
        pass_swapping(connection, same_text(start, "PRI "), 0);
    } else {
        pass_untouched(connection);
    }
}

static void end_connection(struct connection *connection) {
    side_close(&connection->client);
    side_close(&connection->server);
    close_fd(&connection->channel);
    hello_free(&connection->hello);
    arena_free(&connection->swap.arena);
    free(connection);
}

static void serve(void *connection) {
    if (get_server(connection)) {
        serve_first_bytes(connection);
    }
    end_connection(connection);
}

void connection_start(struct job *job) {
    struct connection *connection = must_realloc(NULL, sizeof *connection);
    *connection = (struct connection){.channel = take_fd(&job->channel),
                                      .client.fd = take_fd(&job->client),
                                      .server.fd = -1,
                                      .swap = {.report = tell_supervisor, .context = connection}};
    swap_read_order(&connection->swap, job->packet, job->length);
    if (connection->client.fd < 0 || !jobs_start_connection(serve, connection)) {
        file_write_all(connection->channel, &(struct swap_report){.event = SWAP_BUSY},
                       sizeof(struct swap_report));
        end_connection(connection);
    }
}

static SSL_CTX *new_context(const SSL_METHOD *method) {
    SSL_CTX *context = SSL_CTX_new(method);
    if (context) {
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
        SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
        SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
        SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
        SSL_CTX_set_ciphersuites(
            context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
    }
    return context;
}

bool connection_prepare(void) {
    for_clients = new_context(TLS_server_method());
    for_servers = new_context(TLS_client_method());
    if (!for_clients || !for_servers || !authority_make_server_key()) {
        return false;
    }
    SSL_CTX_set_options(for_clients, SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_num_tickets(for_clients, 0);
    SSL_CTX_set_client_hello_cb(for_clients, hello_note, NULL);
    SSL_CTX_set_alpn_select_cb(for_clients, choose_protocol, NULL);
    SSL_CTX_set_security_level(for_servers, 2);
    SSL_CTX_set_verify(for_servers, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(for_servers, roots_verify, NULL);
    SSL_CTX_set_client_cert_cb(for_servers, note_request_for_identity);
    return true;
}
