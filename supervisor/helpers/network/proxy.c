#include "supervisor/helpers/network/proxy.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/file.h"
#include "supervisor/helpers/network/jobs.h"
#include "supervisor/helpers/network/relay.h"
#include "supervisor/helpers/protocol/messages.h"
#include "supervisor/helpers/protocol/transport.h"

enum { UPSTREAM_SECONDS = 120 };

struct connection {
    int channel;
    int client;
    int server;
    struct arena arena;
    struct proxy_request request;
    char head[PROXY_MAX_HEAD];
};

static void tell_supervisor(int channel, enum proxy_want want, struct endpoint endpoint) {
    struct proxy_target target = {.want = (uint16_t)want, .port = (uint16_t)endpoint.port};
    (void)snprintf(target.host, sizeof target.host, "%s", endpoint.host ? endpoint.host : "");
    file_write_all(channel, &target, sizeof target);
}

/* Returns false once the client has been told what is wrong. */
static bool read_request(struct connection *connection) {
    int client = connection->client;
    long length = relay_read_head(client, connection->head, sizeof connection->head, PROXY_HEAD_SECONDS);
    const char *problem = length < 0 ? "the request ends before its head does"
                                     : request_read_head(&connection->arena, connection->head, (size_t)length,
                                                         &connection->request);
    if (!problem) {
        return true;
    }
    tell_supervisor(connection->channel, PROXY_NOTHING, (struct endpoint){0});
    if (length == -EMSGSIZE) {
        transport_fail_http(client, "431 Request Header Fields Too Large",
                            "the head of a request may have 64 KiB");
    } else if (length == -ETIMEDOUT) {
        transport_fail_http(client, "408 Request Timeout",
                            "the head of a request must arrive within 10 seconds");
    } else {
        transport_fail_http(client, "400 Bad Request", problem);
    }
    return false;
}

/*
 * Until the user's proxy has agreed, it would take the client's bytes for another request. A client that has
 * had its answer already is told nothing.
 */
static bool open_tunnel(struct connection *connection, bool is_upstream, bool tells_client) {
    static const char agreed[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    if (!is_upstream) {
        return !tells_client || file_write_all(connection->client, agreed, strlen(agreed)) == 0;
    }
    long length =
        relay_read_head(connection->server, connection->head, sizeof connection->head, UPSTREAM_SECONDS);
    int status = length < 0 ? 0 : response_status(connection->head, (size_t)length);
    if (tells_client && !status) {
        transport_fail_http(connection->client, "502 Bad Gateway", "the upstream proxy gave no answer");
    } else if (tells_client && file_write_all(connection->client, connection->head, (size_t)length) < 0) {
        return false;
    }
    return status / 100 == 2;
}

/* Waits for the supervisor's connection, and sends the request's head there. */
static bool reach_server(struct connection *connection, bool tells_client,
                         struct proxy_connection *ret_granted) {
    const struct proxy_request *request = &connection->request;
    int fds[TRANSPORT_MAX_FDS];
    *ret_granted = (struct proxy_connection){0};
    transport_receive(connection->channel, ret_granted, sizeof *ret_granted, fds);
    connection->server = fds[0];
    const char *head = ret_granted->is_upstream ? request->for_proxy : request->for_server;
    return connection->server >= 0 && file_write_all(connection->server, head, strlen(head)) == 0 &&
           (!request->head.is_tunnel || open_tunnel(connection, ret_granted->is_upstream, tells_client));
}

static void forward_request(struct connection *connection) {
    struct proxy_request *request = &connection->request;
    tell_supervisor(connection->channel, request->head.is_tunnel ? PROXY_TUNNEL : PROXY_REQUEST,
                    request->target);
    struct proxy_connection granted;
    for (bool is_first = true; reach_server(connection, is_first, &granted); is_first = false) {
        if (!granted.hands_back) {
            close_fd(&connection->channel);
            relay_run(connection->client, connection->server, request);
            return;
        }
        close_fd(&connection->server);
        close_fd(&connection->client);
        file_write_all(connection->channel, "", 1);
    }
}

static void end_connection(struct connection *connection) {
    close_fd(&connection->channel);
    close_fd(&connection->client);
    close_fd(&connection->server);
    arena_free(&connection->arena);
    free(connection);
}

static void serve(void *connection) {
    if (read_request(connection)) {
        forward_request(connection);
    }
    end_connection(connection);
}

void proxy_start(int channel, int client) {
    /* `head` is left as it is, so that only the pages that a request fills take up memory. */
    struct connection *connection = must_realloc(NULL, sizeof *connection);
    connection->channel = channel;
    connection->client = client;
    connection->server = -1;
    connection->arena = (struct arena){0};
    if (client < 0 || !jobs_start_connection(serve, connection)) {
        tell_supervisor(channel, PROXY_BUSY, (struct endpoint){0});
        end_connection(connection);
    }
}
