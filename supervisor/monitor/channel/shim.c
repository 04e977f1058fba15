/* The channel of the preload engine: the shim connects for each call. Who it is comes from the kernel. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "preload/protocol/protocol.h"
#include "supervisor/kernel/process.h"
#include "supervisor/monitor/channel/channel.h"

/* A request's id holds the two ends of its connection. */
static int own_end(const struct request *request) {
    return (int)(uint32_t)request->id;
}

static int callers_end(const struct request *request) {
    return (int)(request->id >> 32);
}

static bool read_request(int peer, struct request *ret_request) {
    const struct timeval longest_wait = {.tv_sec = 5};
    struct ucred sender;
    socklen_t size = sizeof sender;
    struct shim_request message;
    if (setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &longest_wait, sizeof longest_wait) < 0 ||
        getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &sender, &size) < 0 || !process_in_run(sender.pid) ||
        TEMP_FAILURE_RETRY(recv(peer, &message, sizeof message, 0)) != sizeof message ||
        tgkill(sender.pid, message.tid, 0) < 0) {
        return false;
    }
    *ret_request = (struct request){.id = (uint64_t)message.connection << 32 | (uint32_t)peer,
                                    .tid = message.tid,
                                    .number = message.number};
    memcpy(ret_request->args, message.args, sizeof message.args);
    return true;
}

static bool receive(const struct channel *channel, struct request *ret_request) {
    for (;;) {
        int peer = accept4(channel->fd, NULL, NULL, SOCK_CLOEXEC);
        if (peer >= 0 && read_request(peer, ret_request)) {
            return true;
        }
        if (peer < 0 && errno != EINTR && errno != ECONNABORTED) {
            return false;
        }
        close_fd(&peer);
    }
}

static bool has_event(const struct request *request, short events) {
    return poll(&(struct pollfd){.fd = own_end(request), .events = events}, 1, 0) != 0;
}

static bool waiting(const struct channel *channel, const struct request *request) {
    (void)channel;
    return !has_event(request, POLLHUP);
}

/* A thread that has jumped out of a handler, or was cancelled, cannot say so and leaves its end open. */
static bool is_called_away(const struct request *request, int *sightings) {
    *sightings = 0;
    return has_event(request, POLLRDHUP) || process_has_left(request->tid, SYS_recvmsg, callers_end(request));
}

static bool reply(const struct channel *channel, const struct request *request, struct outcome *outcome) {
    (void)channel;
    AUTO_FD int peer = own_end(request);
    struct shim_reply body;
    memset(&body, 0, sizeof body); /* the padding too */
    body.result = outcome->result;
    body.proceed = outcome->proceed;
    body.close_on_exec = outcome->close_on_exec;
    struct iovec part = {&body, sizeof body};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    if (outcome->fd >= 0) {
        control.header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &outcome->fd, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    bool sent = sendmsg(peer, &message, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
    /* The shim waits for the connection to close, so it never resumes while this copy is open. */
    close_fd(&outcome->fd);
    return sent;
}

int channel_shim(const char *path, struct channel *ret_channel) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        return -ENAMETOOLONG;
    }
    memcpy(address.sun_path, path, strlen(path) + 1);
    unlink(path);
    AUTO_FD int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(fd, SOMAXCONN) < 0) {
        return -errno;
    }
    *ret_channel = (struct channel){take_fd(&fd), false, receive, waiting, is_called_away, reply};
    return 0;
}
