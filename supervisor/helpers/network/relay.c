#include "supervisor/helpers/network/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/helpers/protocol/messages.h"
#include "supervisor/kernel/clock.h"
#include "supervisor/kernel/thread.h"

enum { MS = 1000, PIECE = 64 << 10, BULK = 1 << 20, STACK_SIZE = 512 << 10 };

struct relay {
    int client;
    int server;
    struct proxy_request *request;
    _Atomic time_t last_moved;
};

static time_t now(void) {
    return now_ms() / 1000;
}

long relay_read_head(int socket, char *buffer, size_t size, int seconds) {
    static const char end[] = "\r\n\r\n";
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

/* These two move up to `size` bytes, and return how many or -errno. */
static long copy_some(int from, int to, size_t size) {
    char piece[PIECE];
    ssize_t length = read(from, piece, size < sizeof piece ? size : sizeof piece);
    if (length <= 0) {
        return length < 0 ? -errno : 0;
    }
    return file_write_all(to, piece, (size_t)length) < 0 ? -EPIPE : length;
}

static long splice_some(int from, int to, size_t size, const int pipe_ends[2]) {
    ssize_t length = splice(from, NULL, pipe_ends[1], NULL, size, 0);
    for (ssize_t left = length, sent = 0; left > 0; left -= sent) {
        if ((sent = splice(pipe_ends[0], NULL, to, NULL, (size_t)left, 0)) <= 0) {
            return -EPIPE;
        }
    }
    return length < 0 ? -errno : length;
}

/* Returns how many of `count` bytes were left when the source ended, or -1 on a failure. */
static long long pass(struct relay *relay, int from, int to, long long count) {
    int pipe_ends[2] = {-1, -1};
    bool splices = false;
    for (long long total = 0; count > 0;) {
        /* A pipe saves two copies, but a user may only have so many large ones. */
        if (total >= BULK && pipe_ends[0] < 0 && pipe2(pipe_ends, O_CLOEXEC) == 0) {
            splices = fcntl(pipe_ends[0], F_SETPIPE_SZ, BULK) >= 0;
        }
        size_t size = count < BULK ? (size_t)count : BULK;
        long moved = splices ? splice_some(from, to, size, pipe_ends) : copy_some(from, to, size);
        if (moved == -EAGAIN && now() - relay->last_moved < PROXY_IDLE_SECONDS) {
            continue; /* the other direction is busy */
        }
        if (moved == 0) {
            break;
        }
        count = moved < 0 ? -1 : count - moved;
        total += moved;
        relay->last_moved = now();
    }
    close_fd(&pipe_ends[0]);
    close_fd(&pipe_ends[1]);
    return count;
}

static bool pass_chunks(struct relay *relay) {
    char piece[PIECE];
    struct text chunks = {0};
    enum chunks_state state = CHUNKS_INCOMPLETE;
    while (state == CHUNKS_INCOMPLETE) {
        ssize_t length = read(relay->client, piece, sizeof piece);
        text_clear(&chunks);
        state = length > 0 ? request_read_chunks(relay->request, piece, (size_t)length, &chunks) : CHUNKS_BAD;
        state = file_write_all(relay->server, chunks.data, chunks.length) < 0 ? CHUNKS_BAD : state;
        relay->last_moved = now();
    }
    text_free(&chunks);
    return state == CHUNKS_COMPLETE;
}

/* A second request would go to a host that nobody judged, so it ends the connection. */
static bool pass_body(struct relay *relay) {
    long long body = relay->request->head.body;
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
    if (relay->request->head.is_tunnel ? pass(relay, relay->client, relay->server, LLONG_MAX) >= 0
                                       : pass_body(relay)) {
        shutdown(relay->server, SHUT_WR);
    } else {
        cut(relay);
    }
    return NULL;
}

void relay_run(int client, int server, struct proxy_request *request) {
    struct relay relay = {client, server, request, now()};
    pthread_t uploader;
    if (thread_start(upload, &relay, STACK_SIZE, &uploader) == 0) {
        if (pass(&relay, server, client, LLONG_MAX) >= 0 && request->head.is_tunnel) {
            shutdown(client, SHUT_WR);
        } else {
            cut(&relay);
        }
        pthread_join(uploader, NULL);
    }
}
