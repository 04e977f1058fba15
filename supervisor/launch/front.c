/*
 * The front process (see launch.h). It forwards signals to the supervisor, waits to hear how the command
 * ended, and ends in the same way.
 */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/launch/launch.h"
#include "supervisor/masks/output.h"

static bool await_result(int supervisor, struct launch_result *ret_result) {
    const sigset_t watched = signals_watched();
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);
    struct pollfd sources[] = {{.fd = supervisor, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    while (poll(sources, COUNT(sources), -1) >= 0 || errno == EINTR) {
        if (sources[0].revents) {
            /* A signal that the supervisor left unread shows as one ECONNRESET before its last message. */
            ssize_t size = recv(supervisor, ret_result, sizeof *ret_result, 0);
            if (size >= 0 || errno != ECONNRESET) {
                return size == sizeof *ret_result;
            }
        } else if (sources[1].revents) {
            signals_forward(signals, supervisor);
        }
    }
    return false;
}

int launch_front(struct launch *launch) {
    int ends[2];
    signals_hold(&launch->signals);
    pid_t supervisor = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    if (supervisor < 0) {
        report("cannot start the supervisor: %s", strerror(errno));
        return STATUS_FAILURE;
    }
    if (supervisor == 0) {
        close(ends[0]);
        launch_supervise(launch, ends[1]);
    }
    close(ends[1]);
    inherited_close(&launch->plan.inherited);

    struct launch_result result;
    if (!await_result(ends[0], &result)) {
        waitpid(supervisor, NULL, 0);
        report("the supervisor died, so what is left of the command can open no more files");
        masked_output_finish(true);
        masked_output_collect();
        _exit(STATUS_FAILURE);
    }
    masked_output_finish(result.supervisor_stays);
    /*
     * A session collects what the front leaves behind. Elsewhere there may be no init process to do so, and
     * `time` counts only what has been waited for.
     */
    if (!launch->has_stand_in) {
        masked_output_collect();
    }
    if (!launch->has_stand_in && !result.supervisor_stays) {
        waitpid(supervisor, NULL, 0);
        while (waitpid(-1, NULL, WNOHANG) > 0) { /* the processes that it started beside itself */
        }
    }
    signals_end_like(result.wait_status);
}
