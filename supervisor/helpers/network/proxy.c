#include "supervisor/helpers/network/proxy.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/file.h"
#include "supervisor/helpers/network/relay.h"
#include "supervisor/helpers/protocol/messages.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/kernel/thread.h"

enum { MAX_CONNECTIONS = 2048, DESCRIPTORS_PER_CONNECTION = 3, SPARE_DESCRIPTORS = 16 };
enum { UPSTREAM_SECONDS = 120, STACK_SIZE = 512 << 10 };

static atomic_uint connection_count;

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

/* Until the user's proxy has agreed, it would take the client's bytes for another request. */
static bool open_tunnel(struct connection *connection, bool is_upstream) {
    static const char agreed[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    if (!is_upstream) {
        return file_write_all(connection->client, agreed, strlen(agreed)) == 0;
    }
    long length =
        relay_read_head(connection->server, connection->head, sizeof connection->head, UPSTREAM_SECONDS);
    int status = length < 0 ? 0 : response_status(connection->head, (size_t)length);
    if (!status) {
        transport_fail_http(connection->client, "502 Bad Gateway", "the upstream proxy gave no answer");
        return false;
    }
    return file_write_all(connection->client, connection->head, (size_t)length) == 0 && status / 100 == 2;
}

static void forward_request(struct connection *connection) {
    struct proxy_request *request = &connection->request;
    tell_supervisor(connection->channel, request->is_tunnel ? PROXY_TUNNEL : PROXY_REQUEST, request->target);
    struct proxy_connection granted = {0};
    int fds[TRANSPORT_MAX_FDS];
    transport_receive(connection->channel, &granted, sizeof granted, fds);
    close_fd(&connection->channel);
    connection->server = fds[0];
    const char *head = granted.is_upstream ? request->for_proxy : request->for_server;
    if (connection->server >= 0 && file_write_all(connection->server, head, strlen(head)) == 0 &&
        (!request->is_tunnel || open_tunnel(connection, granted.is_upstream))) {
        relay_run(connection->client, connection->server, request);
    }
}

static void end_connection(struct connection *connection) {
    close_fd(&connection->channel);
    close_fd(&connection->client);
    close_fd(&connection->server);
    arena_free(&connection->arena);
    free(connection);
    connection_count--;
}

static void *serve(void *argument) {
    if (read_request(argument)) {
        forward_request(argument);
    }
    end_connection(argument);
    return NULL;
}

void proxy_start(int channel, int client, rlim_t descriptor_limit) {
    /* `head` is left as it is, so that only the pages that a request fills take up memory. */
    struct connection *connection = must_realloc(NULL, sizeof *connection);
    connection->channel = channel;
    connection->client = client;
    connection->server = -1;
    connection->arena = (struct arena){0};
    rlim_t count = ++connection_count;
    if (client < 0 || count > MAX_CONNECTIONS ||
        count * DESCRIPTORS_PER_CONNECTION + SPARE_DESCRIPTORS > descriptor_limit ||
        thread_start(serve, connection, STACK_SIZE, NULL) < 0) {
        tell_supervisor(channel, PROXY_BUSY, (struct endpoint){0});
        end_connection(connection);
    }
}
