#include "supervisor/network/proxy/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"

enum { IDLE_SECONDS = 15 * 60, PIECE = 128 << 10, LONGEST_LINE = 1024, STACK_SIZE = 128 << 10, MS = 1000 };

struct relay {
    int client;
    int server;
    const struct proxy_request *request;
    _Atomic time_t last_moved;
};

static time_t now(void) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return clock.tv_sec;
}

long relay_read_until(int socket, const char *end, char *buffer, size_t size, int seconds) {
    time_t deadline = now() + seconds;
    size_t end_length = strlen(end);
    for (size_t length = 0; length < size;) {
        struct pollfd input = {.fd = socket, .events = POLLIN};
        time_t left = deadline - now();
        if (left <= 0 || poll(&input, 1, (int)left * MS) <= 0) {
            return -ETIMEDOUT;
        }
        ssize_t seen = recv(socket, buffer + length, size - length, MSG_PEEK);
        if (seen <= 0) {
            return -EPIPE;
        }
        size_t start = length < end_length ? 0 : length - end_length;
        const char *found = memmem(buffer + start, length + (size_t)seen - start, end, end_length);
        size_t wanted = found ? (size_t)(found - buffer) + end_length - length : (size_t)seen;
        if (recv(socket, buffer + length, wanted, MSG_WAITALL) != (ssize_t)wanted) {
            return -EPIPE;
        }
        length += wanted;
        if (found) {
            return (long)length;
        }
    }
    return -EMSGSIZE;
}

/* Returns how many of `count` bytes were left when the source ended, or -1 on a failure. */
static long long pass(struct relay *relay, int from, int to, long long count) {
    char *piece = must_realloc(NULL, PIECE);
    while (count > 0) {
        ssize_t length = read(from, piece, count < PIECE ? (size_t)count : PIECE);
        if (length < 0 && errno == EAGAIN && now() - relay->last_moved < IDLE_SECONDS) {
            continue; /* the other direction is busy */
        }
        if (length == 0) {
            break;
        }
        count = length < 0 || file_write_all(to, piece, (size_t)length) < 0 ? -1 : count - length;
        relay->last_moved = now();
    }
    free(piece);
    return count;
}

/* Trailers are dropped. */
static bool pass_chunks(struct relay *relay) {
    char line[LONGEST_LINE];
    for (long long size = 1; size > 0;) {
        long length = relay_read_until(relay->client, "\n", line, sizeof line, IDLE_SECONDS);
        size = length < 0 ? -1 : proxy_chunk_size(line, (size_t)length);
        if (size < 0 || file_write_all(relay->server, line, (size_t)length) < 0 ||
            pass(relay, relay->client, relay->server, size) != 0) {
            return false;
        }
        while ((length = relay_read_until(relay->client, "\r\n", line, sizeof line, IDLE_SECONDS)) > 2 &&
               size == 0) {
        }
        if (length != 2 || file_write_all(relay->server, line, 2) < 0) {
            return false;
        }
    }
    return true;
}

/* A second request would go to a host that nobody judged, so it ends the connection. */
static bool pass_body(struct relay *relay) {
    long long body = relay->request->body;
    if (!(body == BODY_CHUNKED ? pass_chunks(relay) : pass(relay, relay->client, relay->server, body) == 0)) {
        return false;
    }
    struct pollfd more = {.fd = relay->client, .events = POLLIN};
    char byte = 0;
    return poll(&more, 1, -1) > 0 && read(relay->client, &byte, 1) == 0;
}

static void cut(const struct relay *relay) {
    shutdown(relay->client, SHUT_RDWR);
    shutdown(relay->server, SHUT_RDWR);
}

static void *upload(void *argument) {
    struct relay *relay = argument;
    if (relay->request->is_tunnel ? pass(relay, relay->client, relay->server, LLONG_MAX) >= 0
                                  : pass_body(relay)) {
        shutdown(relay->server, SHUT_WR);
    } else {
        cut(relay);
    }
    return NULL;
}

static void prepare(int socket) {
    const struct timeval idle = {.tv_sec = IDLE_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof idle);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &idle, sizeof idle);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

void relay_run(int client, int server, const struct proxy_request *request) {
    struct relay relay = {client, server, request, now()};
    prepare(client);
    prepare(server);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_t uploader;
    if (pthread_create(&uploader, &attributes, upload, &relay) == 0) {
        if (pass(&relay, server, client, LLONG_MAX) >= 0 && request->is_tunnel) {
            shutdown(client, SHUT_WR);
        } else {
            cut(&relay);
        }
        pthread_join(uploader, NULL);
    }
    pthread_attr_destroy(&attributes);
}
