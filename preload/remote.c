#include "preload/remote.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "preload/core/shim.h"
#include "preload/protocol/protocol.h"

static long retry_syscall(long number, long a, long b, long c) {
    long result = 0;
    while ((result = raw_syscall(number, a, b, c, 0, 0, 0)) == -EINTR) {
    }
    return result;
}

/* One request and its reply. */
struct exchange {
    struct shim_request request;
    bool interrupted;
    struct shim_reply reply;
    int received;
};

static long send_request(const struct shim_request *request) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = shim.socket + sizeof SOCKET_VARIABLE;
    memcpy(address.sun_path, path, strnlen(path, sizeof address.sun_path - 1));
    long fd = request->connection;
    long result = retry_syscall(SYS_connect, fd | (long)SOCKET_TAG, (long)&address, sizeof address);
    return result < 0 ? result
                      : raw_syscall(SYS_sendto, fd, (long)request, sizeof *request, MSG_NOSIGNAL, 0, 0);
}

static bool is_cancellation_point(long number) {
    return number == SYS_openat || number == SYS_connect || number == SYS_sendmsg || number == SYS_sendmmsg;
}

/*
 * A signal affects this recvmsg as it would the real call: EINTR comes only if its handler lacks SA_RESTART.
 * The shutdown tells the supervisor, which then gives up a call that is waiting, as on a FIFO or a socket.
 */
static long await_reply(struct exchange *exchange, struct msghdr *message) {
    long fd = exchange->request.connection;
    for (;;) {
        long size = (is_cancellation_point(exchange->request.number) ? cancellable_syscall : raw_syscall)(
            SYS_recvmsg, fd, (long)message, MSG_CMSG_CLOEXEC, 0, 0, 0);
        if (size != -EINTR) {
            return size;
        }
        exchange->interrupted = true;
        raw_syscall(SYS_shutdown, fd, SHUT_WR, 0, 0, 0, 0);
    }
}

static long receive_reply(struct exchange *exchange) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct iovec part = {&exchange->reply, sizeof exchange->reply};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    if (await_reply(exchange, &message) != sizeof exchange->reply) {
        return -ENOSYS;
    }
    if (control.header.cmsg_type == SCM_RIGHTS) {
        memcpy(&exchange->received, CMSG_DATA(&control.header), sizeof exchange->received);
    }
    /* The end of the connection says that the supervisor has closed its copy. */
    char nothing = 0;
    retry_syscall(SYS_read, exchange->request.connection, (long)&nothing, 1);
    return message.msg_flags & MSG_CTRUNC ? -EMFILE : 0;
}

static long call_once(const struct shim_request *request) {
    long fd = raw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, 0, 0, 0);
    if (fd < 0) {
        return fd;
    }
    struct exchange exchange = {.request = *request, .received = -1};
    exchange.request.connection = fd;
    const struct shim_reply *reply = &exchange.reply;
    /* A dead supervisor looks as it does under the kernel engine. */
    long result = send_request(&exchange.request) < 0 ? -ENOSYS : receive_reply(&exchange);
    if (exchange.received >= 0) {
        /* The connection has the lowest free number, which is the one that open must return. */
        result = raw_syscall(SYS_dup3, exchange.received, fd, reply->close_on_exec ? O_CLOEXEC : 0, 0, 0, 0);
        fd = exchange.received;
    } else if (result == 0) {
        result = reply->proceed ? REMOTE_PROCEED : reply->result;
    }
    raw_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
    return result == -ERESTARTSYS && exchange.interrupted ? -EINTR : result;
}

long remote_call(long number, long a, long b, long c, long d, long e) {
    const struct shim_request request = {
        .tid = (int32_t)raw_syscall(SYS_gettid, 0, 0, 0, 0, 0, 0),
        .number = (int32_t)number,
        .args = {(uint64_t)a, (uint64_t)b, (uint64_t)c, (uint64_t)d, (uint64_t)e},
    };
    if (is_cancellation_point(number)) {
        pthread_testcancel(); /* before the call has any effect */
    }
    long result = 0;
    while ((result = call_once(&request)) == -ERESTARTSYS) {
    }
    return result;
}

int shim_prctl(int option, long a, long b, long c) {
    int result = 0;
    UNINTERRUPTED(result, result < 0,
                  with_errno(shim.socket ? remote_call(SYS_prctl, option, a, b, c, 0)
                                         : raw_syscall(SYS_prctl, option, a, b, c, 0, 0)));
    return result;
}
