#include "supervisor/helpers/protocol/transport.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/clock.h"

enum { DRAIN_MS = 2000 };

union rights {
    struct cmsghdr item;
    char bytes[CMSG_SPACE(TRANSPORT_MAX_FDS * sizeof(int))];
};

int transport_send(int socket, struct iovec *parts, size_t part_count, const int fds[TRANSPORT_MAX_FDS]) {
    size_t size = (size_t)((fds[0] >= 0) + (fds[1] >= 0)) * sizeof(int);
    union rights rights = {.bytes = {0}};
    rights.item =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(rights.bytes + CMSG_LEN(0), fds, size);
    const struct msghdr message = {.msg_iov = parts,
                                   .msg_iovlen = part_count,
                                   .msg_control = &rights,
                                   .msg_controllen = size ? CMSG_SPACE(size) : 0};
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

long transport_receive(int socket, void *buffer, size_t size, int ret_fds[TRANSPORT_MAX_FDS]) {
    union rights rights = {.bytes = {0}};
    struct iovec part = {buffer, size};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    long length = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    ret_fds[0] = ret_fds[1] = -1;
    if (length >= 0 && rights.item.cmsg_type == SCM_RIGHTS && rights.item.cmsg_len > CMSG_LEN(0)) {
        memcpy(ret_fds, rights.bytes + CMSG_LEN(0), rights.item.cmsg_len - CMSG_LEN(0));
    }
    return length < 0 ? -errno : length;
}

void transport_add_http_error(struct text *reply, const char *status, const char *why) {
    static const char prefix[] = "permwrap: ";
    text_addf(
        reply,
        "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s%s\n",
        status, strlen(prefix) + strlen(why) + 1, prefix, why);
}

void transport_finish(int socket) {
    shutdown(socket, SHUT_WR);
    /* Closing with unread input would reset the connection, and the peer could lose the reply. */
    struct pollfd input = {.fd = socket, .events = POLLIN};
    char discarded[16 << 10];
    long deadline = now_ms() + DRAIN_MS;
    for (long left = DRAIN_MS; left > 0 && poll(&input, 1, (int)left) > 0; left = deadline - now_ms()) {
        if (recv(socket, discarded, sizeof discarded, MSG_DONTWAIT) <= 0) {
            break;
        }
    }
}

void transport_fail_http(int client, const char *status, const char *why) {
    struct text reply = {0};
    transport_add_http_error(&reply, status, why);
    file_write_all(client, reply.data, reply.length);
    text_free(&reply);
    transport_finish(client);
}
