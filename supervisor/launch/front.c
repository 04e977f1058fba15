/*
 * The process that the agent sees: it passes signals down and the command's ending up.
 *
 * The supervisor shares this process's memory, since a fork and its page faults would be a seventh of
 * start-up. It takes over the heap and errno. From then on the front makes only plain syscalls, which fail
 * only once the supervisor is done, and it leaves without running exit handlers.
 */
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/launch/launch.h"

static void pass_on(int signals, int supervisor) {
    struct signalfd_siginfo info;
    /* What the terminal sends reaches the command by itself, but for the hang-up of a session's leader. */
    if (read(signals, &info, sizeof info) == sizeof info && info.ssi_signo != SIGCHLD &&
        (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP || info.ssi_signo == SIGALRM)) {
        int number = (int)info.ssi_signo;
        send(supervisor, &number, sizeof number, MSG_NOSIGNAL);
    }
}

static bool await_ending(int supervisor, struct launch_ending *ret_ending) {
    const sigset_t watched = signals_watched();
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);
    struct pollfd sources[] = {{.fd = supervisor, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    while (poll(sources, COUNT(sources), -1) >= 0 || errno == EINTR) {
        if (sources[0].revents) {
            /* A signal that the supervisor left unread shows as one ECONNRESET before its last message. */
            ssize_t size = recv(supervisor, ret_ending, sizeof *ret_ending, 0);
            if (size >= 0 || errno != ECONNRESET) {
                return size == sizeof *ret_ending;
            }
        } else if (sources[1].revents) {
            pass_on(signals, supervisor);
        }
    }
    return false;
}

struct parting {
    const struct launch *launch;
    int ends[2];
};

static int become_supervisor(void *argument) {
    const struct parting *parting = argument;
    close(parting->ends[0]);
    launch_supervise(parting->launch, parting->ends[1]);
}

static pid_t start_supervisor(struct parting *parting) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    /* Their runtimes keep state for each thread, and must know its stack. */
    pid_t pid = fork();
    return pid == 0 ? become_supervisor(parting) : pid;
#else
    /* At this process's death the kernel would zero the thread id that the supervisor's locks go by. */
    syscall(SYS_set_tid_address, NULL);
    return launch_clone(become_supervisor, CLONE_VM, parting);
#endif
}

int launch_front(struct launch *launch) {
    static const char death[] =
        "permwrap: the supervisor died, so what is left of the command can open no more files\n";
    struct parting parting = {.launch = launch};
    signals_hold(&launch->signals);
    pid_t supervisor = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, parting.ends) < 0
                           ? -1
                           : start_supervisor(&parting);
    if (supervisor < 0) {
        report("cannot start the supervisor: %s", strerror(errno));
        return STATUS_FAILURE;
    }
    close(parting.ends[1]);
    inherited_close(&launch->plan.inherited);

    struct launch_ending ending;
    if (!await_ending(parting.ends[0], &ending)) {
        waitpid(supervisor, NULL, 0);
        file_write_all(STDERR_FILENO, death, sizeof death - 1);
        _exit(STATUS_FAILURE);
    }
    /* In a container there may be no init to collect it. */
    if (!ending.supervisor_stays) {
        waitpid(supervisor, NULL, 0);
    }
    signals_end_like(ending.wait_status, ending.supervisor_stays);
}
