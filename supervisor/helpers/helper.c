#include "supervisor/helpers/helper.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/file.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/kernel/clock.h"
#include "supervisor/kernel/process.h"

enum { START_SECONDS = 10, STOP_MS = 1000, CHILD_STACK_SIZE = 64 << 10 };

struct start {
    const char *program;
    int control;
    int error; /* the child sets it if it cannot exec */
};

/* It never returns, so AddressSanitizer would leave its red zones behind on the parent's stack. */
__attribute__((no_sanitize_address)) static int exec_helper(void *argument) {
    struct start *start = argument;
    /* In a session of its own, it gets none of the signals that a terminal or a command sends to a group. */
    if (setsid() >= 0 && dup2(start->control, STDIN_FILENO) >= 0) {
        execve(start->program, as_mutable((const char *[]){start->program, PERMWRAP_VERSION, NULL}),
               (char *[]){NULL});
    }
    start->error = -errno;
    return 1;
}

/* With no room for control data, the kernel drops any descriptor that the helper attaches. */
static int receive_reply(int socket, void *reply, size_t size, int seconds) {
    long deadline = now_ms() + seconds * 1000L;
    long length = -1;
    for (long left = seconds * 1000L; length < 0; left = deadline - now_ms()) {
        if (left <= 0) {
            return -ETIMEDOUT;
        }
        poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, (int)left);
        length = recv(socket, reply, size, MSG_TRUNC | MSG_DONTWAIT);
        length = length < 0 && errno != EAGAIN ? 0 : length;
    }
    return length == 0 ? -EPIPE : (size_t)length == size ? 0 : -EPROTO;
}

static void kill_and_wait(int pidfd) {
    syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
    poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, STOP_MS);
}

/*
 * CLONE_PARENT makes the helper the supervisor's sibling. The supervisor's descendants are the run: it lives
 * until the last has ended, and lets them signal and inspect each other.
 */
static int start_process(struct helper *helper) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        return -errno;
    }
    AUTO_FD int control = ends[0];
    AUTO_FD int pidfd = -1;
    struct start start = {helper->program, ends[1], 0};
    _Alignas(16) char stack[CHILD_STACK_SIZE];
    const int flags = CLONE_VM | CLONE_VFORK | CLONE_PARENT | CLONE_PIDFD | SIGCHLD;
    int result = __clone(exec_helper, stack + sizeof stack, flags, &start, &pidfd) < 0 ? -errno : start.error;
    close(ends[1]);
    int32_t status = 0;
    if (result == 0 && (result = receive_reply(control, &status, sizeof status, START_SECONDS)) == 0) {
        result = status > 0 ? -EPROTO : status;
    }
    if (result == 0) {
        const struct timeval timeout = {.tv_sec = START_SECONDS};
        setsockopt(control, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
        helper->control = take_fd(&control);
        helper->pidfd = take_fd(&pidfd);
        helper->started = true;
    } else if (pidfd >= 0) {
        kill_and_wait(pidfd);
    }
    return result;
}

int helper_ask(struct helper *helper, const struct helper_request *request) {
    pthread_mutex_lock(&helper->lock);
    int result = helper->started ? 0 : start_process(helper);
    pthread_mutex_unlock(&helper->lock);
    int ends[2];
    if (result < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        return result < 0 ? result : -errno;
    }
    AUTO_FD int channel = ends[0];
    uint32_t kind = request->kind;
    struct iovec parts[] = {{&kind, sizeof kind},
                            {(void *)(uintptr_t)request->packet, request->packet_length}};
    result = transport_send(helper->control, parts, COUNT(parts), (int[]){ends[1], request->client});
    close(ends[1]);
    if (result == 0) {
        result = receive_reply(channel, request->reply, request->reply_size, request->seconds);
    }
    return result < 0 ? result : take_fd(&channel);
}

const char *helper_explain(const struct helper *helper, struct arena *arena, int error) {
    const char *what = NULL;
    switch (-error) {
    case EPIPE:
    case ECONNRESET:
        what = "has ended";
        break;
    case EAGAIN:
    case ETIMEDOUT:
        what = "does not answer";
        break;
    case EPROTO:
        what = "gave a reply that makes no sense";
        break;
    case ENOPKG:
        what = "is of another version, as after an upgrade";
        break;
    default:
        what = arena_printf(arena, "cannot be used: %s", strerror(-error));
    }
    return arena_printf(arena, "the %s helper %s %s", helper->name, helper->program, what);
}

void helper_stop(struct helper *helper) {
    pthread_mutex_lock(&helper->lock);
    if (helper->started) {
        kill_and_wait(helper->pidfd);
    }
    pthread_mutex_unlock(&helper->lock);
}
