/* The trapped socket calls. */
#include <arpa/nameser.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "preload/core/shim.h"
#include "preload/protocol/protocol.h"
#include "preload/remote.h"

/* The supervisor lets a signal end a call only after it has waited for longer than this. */
enum { BRIEF_NS = 15 * 1000 * 1000, NS_PER_SECOND = 1000 * 1000 * 1000 };

struct socket_call {
    long number;
    int fd;
    long args[5];
    bool tagged; /* the filter may pass it, since it names no Unix socket */
    bool no_wait;
};

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static bool is_internet(const struct sockaddr *address, socklen_t length) {
    return address && length >= sizeof(struct sockaddr_in) &&
           (address->sa_family == AF_INET || address->sa_family == AF_INET6);
}

static long enter_kernel(const struct socket_call *call, bool tagged) {
    const long *args = call->args;
    return cancellable_syscall(call->number, (long)((unsigned)call->fd | (tagged ? SOCKET_TAG : 0)), args[0],
                               args[1], args[2], args[3], args[4]);
}

static long make_once(const struct socket_call *call) {
    const long *args = call->args;
    if (!shim.socket) {
        return enter_kernel(call, call->tagged);
    }
    long result = remote_call(call->number, call->fd, args[0], args[1], args[2], 0);
    return result == REMOTE_PROCEED ? enter_kernel(call, true) : result;
}

/*
 * A signal can cancel a trapped call before the supervisor has received it. That shows as an EINTR that comes
 * at once, or from a call that cannot wait. A real wait must still end with the signal.
 */
static ssize_t make(const struct socket_call *call) {
    for (;;) {
        long started = now_ns();
        long result = make_once(call);
        if (result != -EINTR || !(call->no_wait || now_ns() - started < BRIEF_NS ||
                                  (raw_syscall(SYS_fcntl, call->fd, F_GETFL, 0, 0, 0, 0) & O_NONBLOCK))) {
            return result < 0 ? with_errno(result) : result;
        }
    }
}

DECLARE_NEXT(socket);
EXPORT int socket(int family, int type, int protocol) {
    long result = shim.socket ? remote_call(SYS_socket, family, type, protocol, 0, 0) : REMOTE_PROCEED;
    if (result != REMOTE_PROCEED) {
        return with_errno(result);
    }
    while ((result = NEXT(socket)(family, type, protocol)) < 0 && errno == EINTR) {
    }
    return (int)result;
}

DECLARE_NEXT(socketpair);
EXPORT int socketpair(int family, int type, int protocol, int ends[2]) {
    int result = 0;
    UNINTERRUPTED(result, result < 0, NEXT(socketpair)(family, type, protocol, ends));
    return result;
}

EXPORT int bind(int fd, __CONST_SOCKADDR_ARG given, socklen_t length) {
    const struct sockaddr *address = given.__sockaddr__;
    return (int)make(
        &(struct socket_call){SYS_bind, fd, {(long)address, length}, is_internet(address, length), true});
}

EXPORT int listen(int fd, int backlog) {
    return (int)make(&(struct socket_call){SYS_listen, fd, {backlog}, false, true});
}

/* The resolver that each descriptor was last connected to. Descriptors 64 apart share a slot. */
static struct sockaddr_in6 resolvers[64];

static struct sockaddr_in6 *resolver_of(int fd) {
    return &resolvers[(unsigned)fd % (sizeof resolvers / sizeof *resolvers)];
}

static bool is_resolver_listener(const struct sockaddr *address, socklen_t length) {
    const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)address;
    if (length == sizeof *v6 && address->sa_family == AF_INET6) {
        return IN6_IS_ADDR_V4MAPPED(&v6->sin6_addr) &&
               v6->sin6_addr.s6_addr32[3] == htonl(RESOLVER_LISTENER_ADDRESS);
    }
    return length == sizeof(struct sockaddr_in) && address->sa_family == AF_INET &&
           ((const struct sockaddr_in *)address)->sin_addr.s_addr == htonl(RESOLVER_LISTENER_ADDRESS);
}

/* The supervisor answers in a resolver's place. c-ares, and so Node, drops answers from another address. */
DECLARE_NEXT(recvfrom);
EXPORT ssize_t recvfrom(int fd, void *bytes, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *length) {
    struct sockaddr *sender = from.__sockaddr__;
    socklen_t room = sender && length ? *length : 0;
    ssize_t result = NEXT(recvfrom)(fd, bytes, size, flags, from, length);
    if (result >= 0 && room && *length <= room && is_resolver_listener(sender, *length) &&
        resolver_of(fd)->sin6_family == sender->sa_family) {
        memcpy(sender, resolver_of(fd), *length);
    }
    return result;
}

EXPORT int connect(int fd, __CONST_SOCKADDR_ARG given, socklen_t length) {
    const struct sockaddr *address = given.__sockaddr__;
    if (is_internet(address, length) &&
        ((const struct sockaddr_in *)address)->sin_port == htons(NS_DEFAULTPORT)) {
        memcpy(resolver_of(fd), address, length < sizeof *resolvers ? length : sizeof *resolvers);
    }
    return (int)make(
        &(struct socket_call){SYS_connect, fd, {(long)address, length}, is_internet(address, length), false});
}

/* The filter can see that this form names no destination. */
DECLARE_NEXT(sendto);
static ssize_t send_to_peer(int fd, const void *bytes, size_t size, int flags) {
    return NEXT(sendto)(fd, bytes, size, flags, (__CONST_SOCKADDR_ARG){NULL}, 0);
}

struct send_job {
    int fd;
    struct msghdr message;
    int flags;
    long result;
};

static int run_send_job(void *argument) {
    struct send_job *job = argument;
    const struct cmsghdr *item = CMSG_FIRSTHDR(&job->message);
    union {
        struct cmsghdr item;
        char bytes[CMSG_LEN(sizeof(struct ucred))];
    } own;
    if (item && item->cmsg_type == SCM_CREDENTIALS && item->cmsg_len == sizeof own.bytes &&
        job->message.msg_controllen <= CMSG_SPACE(sizeof(struct ucred))) {
        /* A process may only state its own pid. */
        const pid_t pid = (pid_t)raw_syscall(SYS_getpid, 0, 0, 0, 0, 0, 0);
        memcpy(own.bytes, item, sizeof own.bytes);
        memcpy(own.bytes + CMSG_LEN(offsetof(struct ucred, pid)), &pid, sizeof pid);
        job->message.msg_control = &own;
        job->message.msg_controllen = sizeof own.bytes;
    }
    job->result = raw_syscall(SYS_sendmsg, job->fd, (long)&job->message, job->flags, 0, 0, 0);
    return 0;
}

/* A child has descriptors of its own. It ends without a signal, so the program never learns of it. */
static ssize_t send_from_child(int fd, const struct msghdr *message, int flags) {
    _Alignas(16) char stack[2048];
    struct send_job job = {fd, *message, flags, -ENOBUFS};
    const uint64_t all = UINT64_MAX;
    uint64_t held = 0;
    raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, (long)&held, sizeof all, 0, 0);
    int child = clone(run_send_job, stack + sizeof stack, CLONE_VM | CLONE_VFORK, &job);
    if (child > 0) {
        raw_syscall(SYS_wait4, child, 0, (long)__WCLONE, 0, 0, 0);
    }
    release_signals(held);
    if (job.result == -EPIPE && !(flags & MSG_NOSIGNAL)) {
        (void)raise(SIGPIPE);
    }
    return job.result < 0 ? with_errno(job.result) : job.result;
}

EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    bool named = message && message->msg_name;
    if (message && !named && message->msg_controllen == 0 && message->msg_iovlen == 1 && message->msg_iov) {
        return send_to_peer(fd, message->msg_iov->iov_base, message->msg_iov->iov_len, flags);
    }
    const struct socket_call call = {SYS_sendmsg,
                                     fd,
                                     {(long)message, flags},
                                     !named || is_internet(message->msg_name, message->msg_namelen),
                                     flags & MSG_DONTWAIT};
    if (shim.socket && !named) {
        long result = enter_kernel(&call, true);
        return result < 0 ? with_errno(result) : result;
    }
    ssize_t sent = make(&call);
    return sent < 0 && message && errno == SEND_FROM_CHILD ? send_from_child(fd, message, flags) : sent;
}

EXPORT ssize_t sendto(int fd, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG given,
                      socklen_t length) {
    const struct sockaddr *address = given.__sockaddr__;
    if (!address) {
        return send_to_peer(fd, bytes, size, flags);
    }
    if (shim.socket) { /* a request has room for five arguments */
        struct iovec part = {(void *)(uintptr_t)bytes, size};
        return sendmsg(fd, &(struct msghdr){(void *)(uintptr_t)address, length, &part, 1, NULL, 0, 0}, flags);
    }
    return make(&(struct socket_call){SYS_sendto,
                                      fd,
                                      {(long)bytes, (long)size, flags, (long)address, length},
                                      is_internet(address, length),
                                      flags & MSG_DONTWAIT});
}

EXPORT int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
    const struct msghdr *first = messages && count ? &messages->msg_hdr : NULL;
    return (int)make(&(struct socket_call){SYS_sendmmsg,
                                           fd,
                                           {(long)messages, count, flags},
                                           first && is_internet(first->msg_name, first->msg_namelen),
                                           flags & MSG_DONTWAIT});
}
