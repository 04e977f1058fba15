#include "supervisor/launch/signals.h"

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/arena.h"

sigset_t signals_watched(void) {
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGWINCH, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT(numbers); i++) {
        sigaddset(&set, numbers[i]);
    }
    return set;
}

/*
 * A terminal signals the whole process group, so the command has that signal already. Of the kernel's
 * signals, only a session leader's hang-up and an inherited timer's alarm come to this process alone.
 */
bool signals_is_for_command(int number, int code) {
    return number != SIGCHLD && (code != SI_KERNEL || number == SIGHUP || number == SIGALRM);
}

void signals_forward(int signals, int peer) {
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) == sizeof info &&
        signals_is_for_command((int)info.ssi_signo, info.ssi_code)) {
        int number = (int)info.ssi_signo;
        send(peer, &number, sizeof number, MSG_NOSIGNAL);
    }
}

int signals_exit_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? SIGNAL_STATUS + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void signals_hold(struct signal_state *ret_original) {
    sigset_t held = signals_watched();
    sigaddset(&held, SIGPIPE);
    sigprocmask(SIG_BLOCK, &held, &ret_original->mask);
    /* While SIGCHLD is ignored, the kernel discards the exit status of every child. */
    ret_original->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

void signals_restore(const struct signal_state *original) {
    if (original->ignores_children) {
        signal(SIGCHLD, SIG_IGN);
    }
    sigprocmask(SIG_SETMASK, &original->mask, NULL);
}

void signals_end_like(int wait_status) {
    if (!WIFSIGNALED(wait_status)) {
        _exit(WEXITSTATUS(wait_status));
    }
    int number = WTERMSIG(wait_status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}); /* 1, unlike 0, also keeps crash reporters away */
    signal(number, SIG_DFL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    kill(getpid(), number);
    _exit(SIGNAL_STATUS + number); /* the first process of a pid namespace survives its own signal */
}
