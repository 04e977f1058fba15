/* The channel of the kernel engine: seccomp user notification. */
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/process.h"
#include "supervisor/monitor/channel/channel.h"

/* The headers of Linux 6.1 lack these. */
#define NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
enum { SYNC_WAKE_UP = 1 };
enum { SIGHTINGS = 50 };

static bool has_hung_up(int listener) {
    struct pollfd state = {.fd = listener, .events = POLLIN};
    return poll(&state, 1, 0) > 0 && !(state.revents & POLLIN);
}

static bool receive(const struct channel *channel, struct request *ret_request) {
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(channel->fd, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) {
            *ret_request = (struct request){.id = call.id, .tid = (pid_t)call.pid, .number = call.data.nr};
            memcpy(ret_request->args, call.data.args, sizeof ret_request->args);
            return true;
        }
        /* ENOENT is routine: a signal took the call back. */
        if (errno != EINTR && (errno != ENOENT || has_hung_up(channel->fd))) {
            return false;
        }
    }
}

static bool waiting(const struct channel *channel, const struct request *request) {
    return TEMP_FAILURE_RETRY(ioctl(channel->fd, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id)) == 0;
}

/*
 * Whether a waiting caller has a signal to handle. Once the monitor has received a call, only a fatal signal
 * ends it, whereas any would end a real open of a FIFO. So the monitor ends it with ERESTARTSYS. The kernel
 * hides that errno only from a thread with a pending signal, so the answer must be sure.
 */
static bool has_signal(const struct request *request, int *sightings) {
    struct arena arena = {0};
    const char *status = process_status(&arena, request->tid);
    uint64_t unblocked = ~process_number(status, "SigBlk", 16);
    bool is_own = process_number(status, "SigPnd", 16) & unblocked;
    /* One for the whole process is mostly offered to its first thread. Another thread would soon take it. */
    bool is_shared = process_number(status, "Tgid", 10) == (uint64_t)request->tid &&
                     (process_number(status, "ShdPnd", 16) & unblocked);
    bool is_alone = process_number(status, "Threads", 10) == 1;
    arena_free(&arena);
    *sightings = is_shared ? *sightings + 1 : 0;
    return is_own || (is_shared && (is_alone || *sightings > SIGHTINGS));
}

static bool send_result(const struct channel *channel, const struct request *request,
                        const struct outcome *outcome) {
    struct seccomp_notif_resp response = {.id = request->id};
    if (outcome->proceed) {
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    } else if (outcome->result < 0) {
        response.error = (int32_t)outcome->result;
    } else {
        response.val = outcome->result;
    }
    return TEMP_FAILURE_RETRY(ioctl(channel->fd, SECCOMP_IOCTL_NOTIF_SEND, &response)) == 0;
}

static int install(const struct channel *channel, const struct request *request, int fd, bool close_on_exec,
                   uint32_t flags) {
    struct seccomp_notif_addfd addition = {.id = request->id,
                                           .flags = flags,
                                           .srcfd = (uint32_t)fd,
                                           .newfd_flags = close_on_exec ? O_CLOEXEC : 0};
    int installed = ioctl(channel->fd, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
    return installed < 0 ? -errno : installed;
}

int channel_seccomp_install(const struct channel *channel, const struct request *request, int fd,
                            bool close_on_exec) {
    return install(channel, request, fd, close_on_exec, 0);
}

static bool reply(const struct channel *channel, const struct request *request, struct outcome *outcome) {
    if (outcome->fd >= 0) {
        /* A signal between the two steps would leave the caller with a descriptor that it does not know of.
         */
        bool in_two_steps = outcome->close_first && !channel->calls_repeat;
        int installed = install(channel, request, outcome->fd, outcome->close_on_exec,
                                in_two_steps ? 0 : SECCOMP_ADDFD_FLAG_SEND);
        if (installed == -ENOENT || installed == -ESRCH) {
            return false;
        }
        outcome->result = installed;
        close_fd(&outcome->fd);
        if (installed >= 0 && !in_two_steps) {
            return true;
        }
    }
    return send_result(channel, request, outcome);
}

bool channel_wake_in_step(int listener) {
    return ioctl(listener, NOTIF_SET_FLAGS, SYNC_WAKE_UP) == 0;
}

struct channel channel_seccomp(int listener, bool killable) {
    channel_wake_in_step(listener);
    return (struct channel){listener, !killable, receive, waiting, has_signal, reply};
}
