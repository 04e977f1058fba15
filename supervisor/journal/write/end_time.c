#include "supervisor/journal/write/end_time.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/journal/store/format.h"
#include "supervisor/kernel/process.h"

enum { STACK_SIZE = 32 << 10, STOP_MS = 1000 };

static struct {
    int journal;
    int writer; /* a pidfd */
    _Alignas(16) char stack[STACK_SIZE];
} watch;

/* It has no thread of libc's to itself, so it makes only raw syscalls. */
__attribute__((no_sanitize("address", "thread", "undefined"))) static int await_end(void *unused) {
    (void)unused;
    /* If its group is stopped just as it leaves, nothing else would wake it. */
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGCONT, 0, 0, 0);
    syscall(SYS_setsid);
    syscall(SYS_prctl, PR_SET_NAME, "permwrap-undo", 0, 0, 0);
    struct timespec now;
    if (syscall(SYS_ppoll, &(struct pollfd){.fd = watch.writer, .events = POLLIN}, 1, NULL, NULL, 0) == 1 &&
        syscall(SYS_clock_gettime, CLOCK_REALTIME, &now) == 0) {
        const int64_t until = now.tv_sec * 1000000000 + now.tv_nsec;
        syscall(SYS_pwrite64, watch.journal, &until, sizeof until,
                offsetof(struct journal_header, progress.until));
    }
    return 0;
}

/*
 * Sharing memory makes it cheap to start. Sharing descriptors keeps the journal locked until the time is in
 * it, and holds no file open that the writer has closed. CLONE_PARENT keeps it out of the run, whose
 * processes are the supervisor's descendants.
 */
int end_time_watch(int journal_fd, bool as_sibling) {
    watch.journal = journal_fd;
    watch.writer = (int)syscall(SYS_pidfd_open, getpid(), 0);
    int pidfd = -1;
    const int flags = CLONE_VM | CLONE_FILES | CLONE_PIDFD | SIGCHLD | (as_sibling ? CLONE_PARENT : 0);
    if (watch.writer >= 0) {
        __clone(await_end, watch.stack + sizeof watch.stack, flags, NULL, &pidfd);
    }
    return pidfd;
}

void end_time_stop(int *pidfd) {
    if (*pidfd >= 0) {
        syscall(SYS_pidfd_send_signal, *pidfd, SIGKILL, NULL, 0);
        poll(&(struct pollfd){.fd = *pidfd, .events = POLLIN}, 1, STOP_MS);
        /* It is ours to collect unless it is a sibling. */
        waitid(P_PIDFD, (id_t)*pidfd, &(siginfo_t){0}, WEXITED | WNOHANG);
        close_fd(pidfd);
    }
}
