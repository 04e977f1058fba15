#include "preload/remote.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "preload/shim.h"
#include "supervisor/protocol.h"

static long patiently(long number, long a, long b, long c) {
    long result = 0;
    while ((result = raw_syscall(number, a, b, c, 0, 0, 0)) == -EINTR) {
    }
    return result;
}

static long send_request(long fd, const struct shim_request *request) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = shim.socket + sizeof SOCKET_VARIABLE;
    memcpy(address.sun_path, path, strnlen(path, sizeof address.sun_path - 1));
    long result = patiently(SYS_connect, fd | (long)SOCKET_TAG, (long)&address, sizeof address);
    return result < 0 ? result
                      : raw_syscall(SYS_sendto, fd, (long)request, sizeof *request, MSG_NOSIGNAL, 0, 0);
}

/* A signal may end a call that waits for a peer. The supervisor is told, and says how far the call got. */
static bool withdraws_on_signal(long fd) {
    struct pollfd answer = {.fd = (int)fd, .events = POLLIN};
    return raw_syscall(SYS_ppoll, (long)&answer, 1, 0, 0, 0, 0) == -EINTR &&
           raw_syscall(SYS_shutdown, fd, SHUT_WR, 0, 0, 0, 0) == 0;
}

static long receive_reply(long fd, struct shim_reply *reply, int *ret_fd) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct iovec part = {reply, sizeof *reply};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    if (patiently(SYS_recvmsg, fd, (long)&message, MSG_CMSG_CLOEXEC) != sizeof *reply) {
        return -ENOSYS;
    }
    if (control.header.cmsg_type == SCM_RIGHTS) {
        memcpy(ret_fd, CMSG_DATA(&control.header), sizeof *ret_fd);
    }
    /* The end of the connection says that the supervisor has closed its copy. */
    char nothing = 0;
    patiently(SYS_read, fd, (long)&nothing, 1);
    return message.msg_flags & MSG_CTRUNC ? -EMFILE : 0;
}

long remote_call(long number, long a, long b, long c, long d, long e) {
    const struct shim_request request = {(int32_t)raw_syscall(SYS_gettid, 0, 0, 0, 0, 0, 0),
                                         (int32_t)number,
                                         {(uint64_t)a, (uint64_t)b, (uint64_t)c, (uint64_t)d, (uint64_t)e}};
    long fd = raw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, 0, 0, 0);
    if (fd < 0) {
        return fd;
    }
    struct shim_reply reply = {0};
    int received = -1;
    /* A dead supervisor looks as it does under the kernel engine. */
    long result = send_request(fd, &request) < 0 ? -ENOSYS : 0;
    bool withdrawn =
        result == 0 && (number == SYS_connect || number == SYS_sendmsg) && withdraws_on_signal(fd);
    result = result < 0 ? result : receive_reply(fd, &reply, &received);
    if (received >= 0) {
        /* The connection has the lowest free number, which is the one that open must return. */
        result = raw_syscall(SYS_dup3, received, fd, reply.close_on_exec ? O_CLOEXEC : 0, 0, 0, 0);
        fd = received;
    } else if (result == 0) {
        result = reply.proceed ? REMOTE_PROCEED : withdrawn && reply.result == -ESRCH ? -EINTR : reply.result;
    }
    raw_syscall(SYS_close, fd, 0, 0, 0, 0, 0);
    return result;
}
