#include "supervisor/launch/stand_in.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/handover/request.h"
#include "supervisor/launch/signals.h"

static sigset_t taken_signals(void) {
    sigset_t set = signals_watched();
    sigaddset(&set, SIGTSTP);
    return set;
}

void stand_in_hold_signals(void) {
    const sigset_t set = taken_signals();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

/* A program that suspends itself stops its whole job, of which the run could reach only its own part. */
static void stop_with_job(int control) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    kill(0, SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    send(control, &(int){SIGCONT}, sizeof(int), MSG_NOSIGNAL);
}

int stand_in_wait(int control) {
    const sigset_t set = taken_signals();
    AUTO_FD int signals = signalfd(-1, &set, SFD_CLOEXEC);
    struct pollfd sources[] = {{.fd = control, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    while (poll(sources, COUNT(sources), -1) >= 0 || errno == EINTR) {
        if (sources[1].revents) {
            signals_forward(signals, control);
        }
        int status = 0;
        /* A signal that the other end left unread shows as one ECONNRESET before its last message. */
        ssize_t size = recv(control, &status, sizeof status, MSG_DONTWAIT);
        if (size == sizeof status && WIFSTOPPED(status)) {
            stop_with_job(control);
        } else if (size >= 0 || (errno != EAGAIN && errno != ECONNRESET)) {
            return size == sizeof status ? status : -1;
        }
    }
    return -1;
}

/* An agent may give a command a terminal of its own, and that can control only one session at a time. */
static int give_up_terminal(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (tcgetsid(fd) == getpid()) {
            sighandler_t before = signal(SIGHUP, SIG_IGN);
            ioctl(fd, TIOCNOTTY);
            signal(SIGHUP, before);
            return fd;
        }
    }
    return -1;
}

static struct handed_state gather_state(void) {
    struct handed_state state = {.umask = umask(0), .terminal = give_up_terminal()};
    sigemptyset(&state.ignored);
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN) {
            sigaddset(&state.ignored, number);
        }
    }
    return state;
}

int stand_in_main(int argc, char **argv) {
    if (argc != 2) {
        return STATUS_FAILURE;
    }
    char *rest = NULL;
    struct handover_sockets sockets = {.control = (int)strtol(argv[1], &rest, 10)};
    sockets.setup = (int)strtol(rest, NULL, 10);
    prctl(PR_SET_NAME, "stand-in", 0, 0, 0);
    const struct handed_state state = gather_state();
    stand_in_hold_signals();
    int result = handover_send_process(sockets, &state);
    if (result < 0) {
        report("cannot hand the command to the session: %s", strerror(-result));
        return STATUS_FAILURE;
    }
    int status = stand_in_wait(sockets.control);
    signals_end_like(status < 0 ? W_EXITCODE(STATUS_FAILURE, 0) : status);
}
