#include "supervisor/monitor/sockets/message.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/kernel/process.h"

enum { MAX_CONTROL = 64 << 10, MAX_DESCRIPTORS = 253, STREAM_PIECE = 256 << 10, MAX_DATAGRAM = 8 << 20 };

static int copy_descriptors(struct call *call, struct cmsghdr *item) {
    size_t count = (item->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    int *numbers = (int *)CMSG_DATA(item);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = count > MAX_DESCRIPTORS ? -EINVAL : socket_copy_descriptor(call, numbers[i]);
        if (numbers[i] < 0) {
            return numbers[i];
        }
    }
    return 0;
}

/* A source route would send the packet to another host than the one that was judged. */
static bool is_route(const struct cmsghdr *item) {
    return (item->cmsg_level == IPPROTO_IP && item->cmsg_type == IP_RETOPTS) ||
           (item->cmsg_level == IPPROTO_IPV6 &&
            (item->cmsg_type == IPV6_RTHDR || item->cmsg_type == IPV6_2292RTHDR));
}

static int adopt_item(struct call *call, const struct socket *socket, struct cmsghdr *item) {
    if (item->cmsg_level != SOL_SOCKET) {
        return is_route(item) && !socket_is_unrestricted(call, socket) ? -EPERM : 0;
    }
    if (item->cmsg_type == SCM_CREDENTIALS && item->cmsg_len == CMSG_LEN(sizeof(struct ucred))) {
        /* A process may only state its own pid. */
        struct ucred *stated = (struct ucred *)CMSG_DATA(item);
        if (stated->pid != call_pid(call)) {
            return -EPERM;
        }
        stated->pid = getpid();
    }
    return item->cmsg_type == SCM_RIGHTS ? copy_descriptors(call, item) : 0;
}

/* Walks the items exactly as the kernel does: one that was missed could name a supervisor's descriptor. */
static int read_control(struct call *call, const struct socket *socket, const struct msghdr *header,
                        struct message *message) {
    size_t length = header->msg_controllen;
    if (length == 0 || length > MAX_CONTROL) {
        return length ? -ENOBUFS : 0;
    }
    char *control = arena_alloc(call->arena, length);
    int result = call_read(call, (uintptr_t)header->msg_control, control, length);
    for (size_t offset = 0; result == 0 && offset + sizeof(struct cmsghdr) <= length;) {
        struct cmsghdr *item = (struct cmsghdr *)(control + offset);
        if (item->cmsg_len < sizeof *item || item->cmsg_len > length - offset) {
            return -EINVAL;
        }
        result = adopt_item(call, socket, item);
        offset += CMSG_ALIGN(item->cmsg_len);
    }
    message->control = control;
    message->control_length = length;
    return result;
}

static int read_parts(struct call *call, const struct msghdr *header, struct message *message) {
    size_t count = header->msg_iovlen;
    if (count == 0 || count > IOV_MAX) {
        return count ? -EMSGSIZE : 0;
    }
    message->parts = arena_alloc(call->arena, count * sizeof *message->parts);
    message->part_count = count;
    int result = call_read(call, (uintptr_t)header->msg_iov, message->parts, count * sizeof *message->parts);
    for (size_t i = 0; result == 0 && i < count; i++) {
        size_t length = message->parts[i].iov_len;
        result = length > SSIZE_MAX ? -EINVAL : 0;
        message->length = length > INT_MAX - message->length ? INT_MAX : message->length + length;
    }
    return result;
}

int message_read(struct call *call, const struct socket *socket, const struct msghdr *header,
                 struct message *ret_message) {
    *ret_message = (struct message){0};
    int length = header->msg_name ? (int)header->msg_namelen : 0;
    int room = (int)sizeof ret_message->address.storage;
    int result =
        address_read(call, (uintptr_t)header->msg_name, length > room ? room : length, &ret_message->address);
    if (result == 0) {
        result = read_parts(call, header, ret_message);
    }
    return result < 0 ? result : read_control(call, socket, header, ret_message);
}

int message_copy(struct call *call, const struct message *message, size_t offset, void *buffer, size_t size) {
    if (message->bytes) {
        memcpy(buffer, (const char *)message->bytes + offset, size);
        return 0;
    }
    char *next = buffer;
    int result = 0;
    for (const struct iovec *part = message->parts; size > 0 && result == 0; part++) {
        if (offset >= part->iov_len) {
            offset -= part->iov_len;
            continue;
        }
        size_t some = part->iov_len - offset < size ? part->iov_len - offset : size;
        result = call_read(call, (uintptr_t)part->iov_base + offset, next, some);
        next += some;
        size -= some;
        offset = 0;
    }
    return result;
}

struct sending {
    int socket;
    struct msghdr header;
    int flags;
};

static long transmit(void *argument) {
    const struct sending *sending = argument;
    long sent = sendmsg(sending->socket, &sending->header, sending->flags | MSG_NOSIGNAL);
    return sent < 0 ? -errno : sent;
}

static long send_piece(struct call *call, const struct socket *socket, struct sending *sending, int flags) {
    if (!call_is_waiting(call)) {
        return -ESRCH;
    }
    /* Waiting takes a thread, and is seldom needed. A Fast Open that did not wait cannot be repeated. */
    sending->flags = flags | MSG_DONTWAIT;
    bool waits = !(flags & MSG_DONTWAIT) && socket_blocks(socket);
    long sent =
        waits && (flags & MSG_FASTOPEN) ? -EAGAIN : socket_work(call, socket, false, transmit, sending);
    sending->flags = flags;
    return sent == -EAGAIN && waits ? socket_work(call, socket, true, transmit, sending) : sent;
}

static void raise_broken_pipe(struct call *call) {
    /* Before Linux 5.19 a handler would restart the call, over and over. */
    uint64_t caught = process_number(process_status(call->arena, call->request->tid), "SigCgt", 16);
    if (!call->shared->channel.calls_repeat || !(caught & 1U << (SIGPIPE - 1))) {
        tgkill(call_pid(call), call->request->tid, SIGPIPE);
    }
}

long message_send(struct call *call, const struct socket *socket, const struct message *message, int flags) {
    bool is_stream = socket->type == SOCK_STREAM;
    if ((!is_stream && message->length > MAX_DATAGRAM) || (flags & MSG_ZEROCOPY)) {
        return flags & MSG_ZEROCOPY ? -ENOBUFS : -EMSGSIZE;
    }
    size_t room = is_stream && message->length > STREAM_PIECE ? STREAM_PIECE : message->length;
    struct address address = message->address;
    struct iovec piece = {must_realloc(NULL, room + 1), 0};
    struct sending sending = {.socket = socket->fd,
                              .header = {address.length ? &address.any : NULL, address.length, &piece, 1,
                                         message->control, message->control_length, 0}};
    size_t done = 0;
    long sent = 0;
    do {
        piece.iov_len = message->length - done < room ? message->length - done : room;
        sent = message_copy(call, message, done, piece.iov_base, piece.iov_len);
        sent = sent < 0 ? sent : send_piece(call, socket, &sending, done ? flags & ~MSG_FASTOPEN : flags);
        done += sent > 0 ? (size_t)sent : 0;
        sending.header = (struct msghdr){.msg_iov = &piece, .msg_iovlen = 1};
    } while (is_stream && sent > 0 && done < message->length);
    free(piece.iov_base);
    if (sent == -EPIPE && !done && is_stream && !(flags & MSG_NOSIGNAL)) {
        raise_broken_pipe(call);
    }
    return done ? (long)done : sent;
}
