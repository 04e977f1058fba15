/* Which kinds of socket a run can have. */
#include <fcntl.h>
#include <netinet/in.h>

#include "policy/base/file.h"
#include "supervisor/monitor/sockets/calls/handlers.h"
#include "supervisor/monitor/sockets/network.h"
#include "supervisor/monitor/sockets/socket.h"

enum { TYPE_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK };

struct kind {
    int family;
    int type;
    int flags;
    int protocol;
};

static struct kind kind_of(const struct call *call) {
    const uint64_t *args = call->request->args;
    return (struct kind){(int)args[0], (int)args[1] & ~TYPE_FLAGS, (int)args[1] & TYPE_FLAGS, (int)args[2]};
}

static bool can_be_judged(const struct kind *kind) {
    int usual = kind->type == SOCK_STREAM ? IPPROTO_TCP : kind->type == SOCK_DGRAM ? IPPROTO_UDP : -1;
    return kind->family == AF_UNIX || kind->family == AF_NETLINK ||
           (is_internet(kind->family) && usual >= 0 && (kind->protocol == 0 || kind->protocol == usual));
}

/* Fails as on a kernel without that protocol. Programs probe for several, such as MPTCP, and do without. */
static int check_kind(struct call *call, const struct kind *kind) {
    if (network_of(call)->allows_all || can_be_judged(kind)) {
        return 0;
    }
    call_refuse(call,
                arena_printf(call->arena, "a socket of family %d, type %d and protocol %d", kind->family,
                             kind->type, kind->protocol),
                "unless `network` allows every host, only TCP, UDP, Unix and netlink sockets can be made",
                true);
    return is_internet(kind->family) ? -EPROTONOSUPPORT : -EAFNOSUPPORT;
}

/* Whether each message can name its own destination. A raw Unix socket is a datagram socket. */
static bool takes_address_per_message(const struct kind *kind) {
    return kind->type == SOCK_DGRAM || kind->type == SOCK_RAW;
}

long handle_socket(struct call *call) {
    struct network *network = network_of(call);
    const struct kind kind = kind_of(call);
    int result = check_kind(call, &kind);
    bool is_unrestricted = socket_is_unrestricted(call, &(struct socket){.family = kind.family});
    if (result < 0 || network->has_getfd || (is_unrestricted && network->landlock_suffices)) {
        return result < 0 ? result : CALL_PROCEED;
    }
    AUTO_FD int made = socket(kind.family, kind.type | kind.flags | SOCK_CLOEXEC, kind.protocol);
    result = made < 0 ? -errno
                      : copies_keep(&network->copies, call, made,
                                    !is_unrestricted && takes_address_per_message(&kind));
    if (result == 0) {
        call->outcome.fd = take_fd(&made);
        call->outcome.close_on_exec = kind.flags & SOCK_CLOEXEC;
    }
    return result;
}

/* A SOCK_SEQPACKET pair keeps messages apart as a datagram pair does, but cannot send to another address. */
static long make_packet_pair(struct call *call, const struct kind *kind) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | kind->flags | SOCK_CLOEXEC, kind->protocol, ends) < 0) {
        return -errno;
    }
    call_own(call, ends[0]);
    call_own(call, ends[1]);
    for (size_t i = 0; i < COUNT(ends); i++) {
        ends[i] = channel_seccomp_install(&call->shared->channel, call->request, ends[i],
                                          kind->flags & SOCK_CLOEXEC);
        if (ends[i] < 0) {
            return ends[i];
        }
    }
    call_close_since(call, 0);
    return call_write(call, call->request->args[3], ends, sizeof ends);
}

long handle_socketpair(struct call *call) {
    const struct network *network = network_of(call);
    const struct kind kind = kind_of(call);
    int result = check_kind(call, &kind);
    if (result < 0 || network->has_getfd || network->landlock_suffices || kind.family != AF_UNIX ||
        !takes_address_per_message(&kind) || (call->plan->variant & RUN_PRELOAD)) {
        return result < 0 ? result : CALL_PROCEED;
    }
    return make_packet_pair(call, &kind);
}

long handle_steer(struct call *call) {
    if (network_of(call)->allows_all) {
        return CALL_PROCEED;
    }
    call_refuse(call, "a source route or a UDP cork", "packets could then leave unjudged", true);
    return -EPERM;
}

long handle_share_descriptors(struct call *call) {
    network_of(call)->shares_descriptors = true;
    return CALL_PROCEED;
}
