/* The caller's socket. Another thread can swap a descriptor, so the supervisor judges and uses its own copy.
 */
#pragma once

#include <sys/socket.h>

#include "supervisor/monitor/call/call.h"

struct socket {
    int fd; /* belongs to the call; -1 if the supervisor cannot get a copy */
    int family;
    int type;
    uint64_t inode; /* known only without pidfd_getfd */
};

static inline bool is_internet(int family) {
    return family == AF_INET || family == AF_INET6;
}

/* Takes the socket that the call's first argument names. Returns 0 or -errno. */
int socket_take(struct call *call, struct socket *ret_socket);
/* A copy of any descriptor of the caller's, which belongs to the call, or -errno. */
int socket_copy_descriptor(struct call *call, int number);
/* Whether the policy lets this socket reach anything, so that no destination needs judging. */
bool socket_is_unrestricted(const struct call *call, const struct socket *socket);
/* Whether the caller is the only thread that can change its descriptors. */
bool socket_cannot_be_swapped(struct call *call);
bool socket_blocks(const struct socket *socket);
/* Explains that a socket without a copy cannot be used, and returns the error. */
int socket_refuse_without_copy(struct call *call);
/* Runs a syscall on the socket, so that a peer sees the caller's user and group. As wait_for_work. */
long socket_work(struct call *call, const struct socket *socket, bool may_block, long (*work)(void *argument),
                 void *argument);
/* Closes the copies before the caller resumes, since its own close must be the last. Returns `result`. */
long socket_finish(struct call *call, long result);
