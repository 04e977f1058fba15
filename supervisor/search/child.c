#include "supervisor/search/child.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/file.h"
#include "supervisor/kernel/apart.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/kernel/process.h"

enum { STACK_SIZE = 128 << 10, STATUS_NOT_STARTED = 127, LOOK_EVERY_MS = 10 };

struct spawn {
    const struct search_child *child;
    struct apart *apart;
    pid_t supervisor;
};

static bool take_callers_place(pid_t caller) {
    static const int limits[] = {RLIMIT_AS,     RLIMIT_CPU,   RLIMIT_DATA,
                                 RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_STACK};
    for (size_t i = 0; i < COUNT(limits); i++) {
        struct rlimit limit;
        if (prlimit(caller, (unsigned)limits[i], NULL, &limit) < 0 ||
            setrlimit((unsigned)limits[i], &limit) < 0) {
            return false;
        }
    }
    uint64_t scheduling[6]; /* struct sched_attr, which glibc lacks */
    if (syscall(SYS_sched_getattr, caller, scheduling, sizeof scheduling, 0) == 0) {
        syscall(SYS_sched_setattr, 0, scheduling, 0);
    }
    cpu_set_t processors;
    if (sched_getaffinity(caller, sizeof processors, &processors) == 0) {
        sched_setaffinity(0, sizeof processors, &processors);
    }
    return true;
}

/* Until its exec it shares the supervisor's memory, as after vfork. */
static int become_searcher(void *argument) {
    const struct spawn *spawn = argument;
    const struct search_child *child = spawn->child;
    bool ready = prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 && getppid() == spawn->supervisor &&
                 setpgid(0, 0) == 0 && fchdir(child->folder) == 0;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        ready = ready && dup2(child->streams[fd], fd) == fd;
    }
    /* A limit of one byte stops a core dump even where dumps go to a pipe. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    sigset_t only_size;
    sigemptyset(&only_size);
    sigaddset(&only_size, SIGXFSZ);
    if (ready && syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) == 0 &&
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){child->output_limit, child->output_limit}) == 0 &&
        take_callers_place(child->caller) && sigprocmask(SIG_SETMASK, &only_size, NULL) == 0 &&
        landlock_enter(&child->landlock) == 0 && filter_install_for_searcher() == 0) {
        syscall(SYS_execveat, child->program, "", child->argv, child->environment, AT_EMPTY_PATH);
    }
    return STATUS_NOT_STARTED;
}

int search_child_run(const struct search_child *child, int stop, const struct claims *claims) {
    struct spawn spawn = {child, apart_take(), getpid()};
    if (!spawn.apart) {
        return -1;
    }
    _Alignas(max_align_t) char stack[STACK_SIZE];
    /* The kernel stores the pid before the child can end, so its status cannot be missed. */
    int status = __clone(become_searcher, stack + sizeof stack,
                         CLONE_VM | CLONE_VFORK | CLONE_PARENT_SETTID | SIGCHLD, &spawn, &spawn.apart->pid);
    struct pollfd sources[] = {{.fd = spawn.apart->ended, .events = POLLIN}, {.fd = stop, .events = POLLIN}};
    AUTO_FD int process = status < 0 ? -1 : (int)syscall(SYS_pidfd_open, status, 0);
    while (status >= 0 && !sources[0].revents) {
        poll(sources, COUNT(sources), LOOK_EVERY_MS);
        /* If it has not been collected yet, the pid was still its own when the pidfd was opened. */
        if ((sources[1].revents || claims_are_contested(claims)) && spawn.apart->pid) {
            syscall(SYS_pidfd_send_signal, process, SIGKILL, NULL, 0);
            sources[1].fd = -1;
        }
    }
    status = status < 0 ? -1 : spawn.apart->wait_status;
    apart_give_back(spawn.apart);
    return status;
}
