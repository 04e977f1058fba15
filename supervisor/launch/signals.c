#include "supervisor/launch/signals.h"

#include <sys/resource.h>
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

void signals_hold(struct signal_state *ret_original) {
    sigset_t held = signals_watched();
    sigaddset(&held, SIGPIPE);
    sigprocmask(SIG_BLOCK, &held, &ret_original->mask);
    /* Children that are ignored cannot be waited for. */
    ret_original->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

void signals_restore(const struct signal_state *original) {
    if (original->ignores_children) {
        signal(SIGCHLD, SIG_IGN);
    }
    sigprocmask(SIG_SETMASK, &original->mask, NULL);
}

static bool dumps_core(int number) {
    return number == SIGQUIT || (number >= SIGILL && number <= SIGFPE) || number == SIGSEGV ||
           number == SIGXCPU || number == SIGXFSZ || number == SIGSYS;
}

void signals_end_like(int wait_status, bool memory_in_use) {
    if (!WIFSIGNALED(wait_status)) {
        _exit(WEXITSTATUS(wait_status));
    }
    int number = WTERMSIG(wait_status);
    /* Before Linux 5.16, such a death takes along every process that shares the memory. */
    if (!memory_in_use || !dumps_core(number)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}); /* 1, unlike 0, also keeps crash reporters away */
        signal(number, SIG_DFL);
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, number);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        kill(getpid(), number);
    }
    _exit(SIGNAL_STATUS + number);
}
