#include "supervisor/helpers/tls/pump.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/helpers/tls/http1.h"
#include "supervisor/helpers/tls/http2.h"
#include "supervisor/kernel/clock.h"

/* How long the end of a response waits to see whether it goes on to be a token. */
enum { HOLD_MS = 20, MS = 1000 };

/* One direction. Nothing is read until all that was read before has been sent. */
struct flow {
    struct side *from;
    struct side *to;
    struct http2 frames;
    struct text output;
    size_t sent;
    size_t held; /* at the end of `output` */
    /* A source that was cut off is passed on as such, so that a part is not taken for the whole. */
    enum { FLOW_OPEN, FLOW_ENDED, FLOW_CUT, FLOW_OVER } state;
};

struct pump {
    struct swap *swap;
    bool is_http2;
    bool has_refused;
    struct http1 requests;
    struct flow up;
    struct flow down;
    long head_deadline; /* 0 unless the client is in the middle of a head */
    char *buffer;
};

static void refuse(struct pump *pump, const char *status, const char *why) {
    if (pump->is_http2 && !pump->down.frames.passing) {
        http2_add_error(&pump->down.output, why);
    } else if (!pump->is_http2) {
        transport_add_http_error(&pump->down.output, status, why);
    }
    pump->has_refused = true;
    pump->head_deadline = 0;
    pump->up.state = FLOW_OVER;
    pump->down.state = FLOW_ENDED;
    pump->down.held = 0;
}

static void pass_requests(struct pump *pump, size_t length) {
    struct flow *flow = &pump->up;
    const char *problem = pump->is_http2
                              ? http2_pass(&flow->frames, pump->swap, pump->buffer, length, &flow->output)
                              : http1_pass(&pump->requests, pump->swap, pump->buffer, length, &flow->output);
    if (problem) {
        refuse(pump, pump->requests.status, problem);
    } else if (flow->output.length > 0) {
        pump->head_deadline =
            0; /* the server may be slow to take this, and the next head is not read until then */
    }
}

static void pass_responses(struct pump *pump, size_t length) {
    struct flow *flow = &pump->down;
    if (!pump->is_http2) {
        flow->output.length += length;
        flow->output.data[flow->output.length] = '\0';
    } else if (http2_pass(&flow->frames, pump->swap, pump->buffer, length, &flow->output)) {
        flow->state = FLOW_CUT;
    }
    flow->held = flow->output.length ? swap_hide(pump->swap, flow->output.data, flow->output.length) : 0;
}

static void forget_sent(struct flow *flow) {
    if (flow->sent) {
        flow->output.length -= flow->sent;
        memmove(flow->output.data, flow->output.data + flow->sent, flow->output.length + 1);
        flow->sent = 0;
    }
}

/* Returns 0 once all has been sent, -EAGAIN or -EPIPE. */
static int send_output(struct flow *flow) {
    size_t ready = flow->output.length - (flow->state == FLOW_OPEN ? flow->held : 0);
    while (flow->sent < ready) {
        long sent = side_write(flow->to, flow->output.data + flow->sent, ready - flow->sent);
        if (sent < 0) {
            return (int)sent;
        }
        flow->sent += (size_t)sent;
    }
    forget_sent(flow);
    return side_flush(flow->to, flow->state == FLOW_ENDED);
}

/* Returns whether anything has happened. */
static bool advance(struct pump *pump, struct flow *flow) {
    int result = flow->state == FLOW_OVER ? -EAGAIN : send_output(flow);
    if (result == -EAGAIN) {
        return false;
    }
    if (result < 0 || flow->state != FLOW_OPEN) {
        shutdown(flow->to->fd, SHUT_WR);
        flow->state = FLOW_OVER;
        return true;
    }
    /* Responses in HTTP/1 are not parsed, and so are read to where they are sent from. */
    char *buffer =
        flow == &pump->down && !pump->is_http2 ? text_reserve(&flow->output, SIDE_BUFFER) : pump->buffer;
    size_t length = 0;
    long got = 0;
    while (length < SIDE_BUFFER && (got = side_read(flow->from, buffer + length, SIDE_BUFFER - length)) > 0) {
        length += (size_t)got;
    }
    flow->state = got == 0 ? FLOW_ENDED : got == -EPIPE ? FLOW_CUT : FLOW_OPEN;
    if (length > 0) {
        (flow == &pump->up ? pass_requests : pass_responses)(pump, length);
    }
    return length > 0 || flow->state != FLOW_OPEN;
}

static void watch_head(struct pump *pump) {
    const struct flow *up = &pump->up;
    bool is_in_head = up->state == FLOW_OPEN && up->output.length == 0 &&
                      (pump->requests.partial.length || up->frames.frame.length || up->frames.is_in_block);
    if (!is_in_head) {
        pump->head_deadline = 0;
    } else if (!pump->head_deadline) {
        pump->head_deadline = now_ms() + (long)PROXY_HEAD_SECONDS * MS;
    } else if (now_ms() >= pump->head_deadline) {
        refuse(pump, "408 Request Timeout", "the head of a request must arrive within 10 seconds");
    }
}

/* Returns false if the connection has been idle for too long. */
static bool wait_for_sides(struct pump *pump) {
    const struct side *client = pump->up.from;
    const struct side *server = pump->up.to;
    struct pollfd sources[] = {{.fd = client->waits ? client->fd : -1, .events = client->waits},
                               {.fd = server->waits ? server->fd : -1, .events = server->waits}};
    bool holds = pump->down.held && !(client->waits & POLLOUT);
    int limit = holds ? HOLD_MS : pump->head_deadline ? MS : PROXY_IDLE_SECONDS * MS;
    if (poll(sources, COUNT(sources), limit) != 0) {
        return true;
    }
    pump->down.held = holds ? 0 : pump->down.held;
    return holds || pump->head_deadline;
}

bool pump_run(struct side *client, struct side *server, struct swap *swap, bool is_http2) {
    struct pump pump = {.swap = swap,
                        .is_http2 = is_http2,
                        .up = {.from = client, .to = server, .frames.is_from_client = true},
                        .down = {.from = server, .to = client},
                        .buffer = must_realloc(NULL, SIDE_BUFFER)};
    for (bool goes_on = true; goes_on && pump.down.state != FLOW_OVER;) {
        client->waits = server->waits = 0;
        bool has_moved = advance(&pump, &pump.up);
        watch_head(&pump);
        has_moved |= advance(&pump, &pump.down);
        goes_on = has_moved || wait_for_sides(&pump);
    }
    free(pump.buffer);
    http1_free(&pump.requests);
    http2_free(&pump.up.frames);
    http2_free(&pump.down.frames);
    text_free(&pump.up.output);
    text_free(&pump.down.output);
    return !pump.has_refused;
}
