/* sendto, sendmsg and sendmmsg: the calls in which a message can name its own destination. */
#include <limits.h>

#include "preload/protocol/protocol.h"
#include "supervisor/monitor/sockets/calls/destination.h"
#include "supervisor/monitor/sockets/calls/handlers.h"
#include "supervisor/monitor/sockets/network.h"

struct batch {
    struct mmsghdr *headers; /* none for sendto */
    size_t count;
    bool named;
};

static int read_batch(struct call *call, struct batch *batch) {
    const uint64_t *args = call->request->args;
    enum operation operation = call->row->operation;
    *batch = (struct batch){.count = 1, .named = operation == OP_SENDTO};
    if (operation == OP_SENDTO) {
        return 0;
    }
    if (operation == OP_SENDMMSG) {
        batch->count = (unsigned)args[2] < IOV_MAX ? (unsigned)args[2] : IOV_MAX;
    }
    size_t size = operation == OP_SENDMMSG ? batch->count * sizeof *batch->headers : sizeof(struct msghdr);
    batch->headers = arena_alloc(call->arena, (batch->count + 1) * sizeof *batch->headers);
    int result = size ? call_read(call, args[1], batch->headers, size) : 0;
    for (size_t i = 0; i < batch->count; i++) {
        batch->named |= batch->headers[i].msg_hdr.msg_name != NULL;
    }
    return result;
}

static int read_sendto(struct call *call, struct message *message) {
    const uint64_t *args = call->request->args;
    struct iovec *part = arena_alloc(call->arena, sizeof *part);
    *part = (struct iovec){(void *)(uintptr_t)args[1], args[2] < INT_MAX ? args[2] : INT_MAX};
    *message = (struct message){.parts = part, .part_count = 1, .length = part->iov_len};
    return address_read(call, args[4], (int)args[5], &message->address);
}

/* Streams and packet sockets ignore the address in a message, or reject it. */
static bool heeds_address(const struct call *call, const struct socket *socket) {
    return !socket_is_unrestricted(call, socket) && socket->type != SOCK_STREAM &&
           socket->type != SOCK_SEQPACKET;
}

static long send_one(struct call *call, const struct socket *socket, const struct batch *batch,
                     size_t index) {
    struct message message;
    int result = batch->headers ? message_read(call, socket, &batch->headers[index].msg_hdr, &message)
                                : read_sendto(call, &message);
    size_t given = message.length;
    if (result == 0 && message.address.length && heeds_address(call, socket)) {
        result = destination_permit_message(call, socket, &message);
    }
    long sent = result < 0 ? result : message_send(call, socket, &message, (int)call->args.flags);
    return sent > 0 && message.bytes ? (long)given : sent;
}

static long send_batch(struct call *call, const struct socket *socket, const struct batch *batch) {
    if (socket->fd < 0) {
        return socket_refuse_without_copy(call);
    }
    if (call->row->operation != OP_SENDMMSG) {
        return send_one(call, socket, batch, 0);
    }
    size_t handles = call->attempt.handle_count;
    size_t done = 0;
    long result = 0;
    while (done < batch->count && (result = send_one(call, socket, batch, done)) >= 0) {
        const unsigned length = (unsigned)result;
        uint64_t place = call->request->args[1] + done++ * sizeof *batch->headers;
        call_write(call, place + offsetof(struct mmsghdr, msg_len), &length, sizeof length);
        call_close_since(call, handles);
        if (socket->family == AF_UNIX && !call->attempt.holds_names) {
            break; /* it has waited, and the next path must be judged under the lock */
        }
    }
    return done ? (long)done : result;
}

/* Without pidfd_getfd, we have no copy of a connected stream, nor of descriptors that a message carries. */
static long pass_without_copy(struct call *call, const struct socket *socket, const struct batch *batch) {
    if (socket->fd >= 0 && socket->family != AF_UNIX) {
        return send_batch(call, socket, batch);
    }
    bool by_shim = call->row->operation == OP_SENDMSG && (call->request->args[0] & SOCKET_TAG);
    if (copies_allow_unjudged_send(&network_of(call)->copies, call, !by_shim)) {
        return CALL_PROCEED;
    }
    return by_shim ? -SEND_FROM_CHILD : send_batch(call, socket, batch);
}

long handle_send(struct call *call) {
    const struct network *network = network_of(call);
    /* With Fast Open a send also connects, which Landlock misses. This is the error for "switched off". */
    if ((call->args.flags & MSG_FASTOPEN) && !network->open) {
        return -EOPNOTSUPP;
    }
    struct batch batch;
    long result = read_batch(call, &batch);
    if (network->landlock_suffices && !batch.named) {
        return CALL_PROCEED;
    }
    bool is_safe_from_swap = network->landlock_suffices || socket_cannot_be_swapped(call);
    struct socket socket;
    if (result < 0 || (result = socket_take(call, &socket)) < 0) {
        return result;
    }
    if (is_safe_from_swap && !heeds_address(call, &socket)) {
        result = CALL_PROCEED;
    } else {
        result = network->has_getfd || heeds_address(call, &socket)
                     ? send_batch(call, &socket, &batch)
                     : pass_without_copy(call, &socket, &batch);
    }
    return socket_finish(call, result);
}
