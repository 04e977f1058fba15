#include "supervisor/monitor/sockets/socket.h"
#include "supervisor/monitor/sockets/network.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/hash_set.h"
#include "supervisor/kernel/identity.h"
#include "supervisor/monitor/call/wait.h"

/* Linux 6.9 opens any thread; before it, only the first. */
enum { PIDFD_OF_THREAD = O_EXCL };

int socket_refuse_without_copy(struct call *call) {
    call_refuse(call, "a call on a socket",
                network_of(call)->has_getfd
                    ? "permwrap cannot see the sockets of a non-dumpable process"
                    : "this host refuses pidfd_getfd, so permwrap cannot check where it leads (in Docker, "
                      "--cap-add SYS_PTRACE allows that call)",
                false);
    return -EACCES;
}

int socket_copy_descriptor(struct call *call, int number) {
    AUTO_FD int process = (int)syscall(SYS_pidfd_open, call->request->tid, PIDFD_OF_THREAD);
    if (process < 0) {
        process = (int)syscall(SYS_pidfd_open, call_pid(call), 0);
    }
    if (process < 0 || !call_is_waiting(call)) {
        return -ESRCH;
    }
    int fd = (int)syscall(SYS_pidfd_getfd, process, number, 0);
    if (fd < 0) {
        return errno == EBADF || errno == EMFILE ? -errno : socket_refuse_without_copy(call);
    }
    return call_own(call, fd);
}

static int describe(int fd, struct socket *socket) {
    socklen_t size = sizeof(int);
    socket->fd = fd;
    return getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &socket->family, &size) < 0 ||
                   getsockopt(fd, SOL_SOCKET, SO_TYPE, &socket->type, &size) < 0
               ? -errno
               : 0;
}

/* Without a copy, the name of its protocol is all that can be learnt. */
static void describe_without_copy(struct socket_copies *copies, int handle, struct socket *socket) {
    char name[32] = "";
    if (getxattr(handle_link(handle).path, "system.sockprotoname", name, sizeof name - 1) < 0) {
        name[0] = '\0';
    }
    bool is_unix = starts_with(name, "UNIX");
    bool is_tcp = starts_with(name, "TCP");
    socket->family = is_unix                              ? AF_UNIX
                     : is_tcp || starts_with(name, "UDP") ? AF_INET
                     : strcmp(name, "NETLINK") == 0       ? AF_NETLINK
                                                          : AF_UNSPEC;
    socket->type = is_tcp || (is_unix && !hash_set_has(&copies->datagram_inodes, socket->inode)) ? SOCK_STREAM
                                                                                                 : SOCK_DGRAM;
}

static int take_kept_copy(struct call *call, int number, struct socket *socket) {
    struct socket_copies *copies = &network_of(call)->copies;
    int handle = call_base(call, &(struct operand){.dirfd = number, .base = -1});
    struct statx info;
    int result = handle < 0 ? handle : handle_stat(handle, "", &info);
    if (result < 0 || !S_ISSOCK(info.stx_mode)) {
        return result < 0 ? result : -ENOTSOCK;
    }
    socket->inode = info.stx_ino;
    int fd = call_own(call, copies_find(copies, socket->inode));
    if (fd >= 0) {
        return describe(fd, socket);
    }
    describe_without_copy(copies, handle, socket);
    return 0;
}

int socket_take(struct call *call, struct socket *ret_socket) {
    int number = (int)call->request->args[0];
    *ret_socket = (struct socket){.fd = -1};
    if (!network_of(call)->has_getfd) {
        return take_kept_copy(call, number, ret_socket);
    }
    int fd = socket_copy_descriptor(call, number);
    return fd < 0 ? fd : describe(fd, ret_socket);
}

bool socket_is_unrestricted(const struct call *call, const struct socket *socket) {
    const struct network *network = network_of(call);
    return socket->family == AF_NETLINK ||
           (socket->family != AF_UNIX && (is_internet(socket->family) ? network->open : network->allows_all));
}

bool socket_cannot_be_swapped(struct call *call) {
    enum { LINKS_OF_ONE_THREAD = 3 };
    struct stat threads;
    return stat(arena_printf(call->arena, "/proc/%d/task", call->request->tid), &threads) == 0 &&
           threads.st_nlink == LINKS_OF_ONE_THREAD && !network_of(call)->shares_descriptors;
}

bool socket_blocks(const struct socket *socket) {
    return !(fcntl(socket->fd, F_GETFL) & O_NONBLOCK);
}

struct socket_job {
    long (*work)(void *argument);
    void *argument;
};

static long work_as_caller(void *argument) {
    const struct socket_job *job = argument;
    return identity_settle() < 0 ? -EACCES : job->work(job->argument);
}

long socket_work(struct call *call, const struct socket *socket, bool may_block, long (*work)(void *argument),
                 void *argument) {
    if (call->shared->ids_differ && socket->family == AF_UNIX) {
        return wait_for_work(call, work_as_caller, &(struct socket_job){work, argument});
    }
    return may_block ? wait_for_work(call, work, argument) : work(argument);
}

long socket_finish(struct call *call, long result) {
    call_end_attempt(call);
    return result;
}
