#include "supervisor/kernel/generator/searcher_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>

#include "policy/base/text.h"

/* It can read, print and start threads. It can start no process, and reach no other. */
static const char ALLOWED[] =
    "read readv pread64 write writev lseek close close_range dup dup2 dup3 getdents64 fadvise64 poll ppoll "
    "select pselect6 pipe2 splice stat lstat fstat newfstatat statx statfs fstatfs access faccessat "
    "faccessat2 "
    "readlink readlinkat getcwd chdir fchdir brk mmap munmap mremap mprotect madvise mincore membarrier "
    "futex "
    "set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity rt_sigaction "
    "rt_sigprocmask "
    "rt_sigreturn sigaltstack restart_syscall nanosleep clock_nanosleep clock_gettime clock_getres "
    "gettimeofday time getpid gettid getuid geteuid getgid getegid uname sysinfo getrandom getrusage getcpu "
    "umask execveat exit exit_group";
/* Searchers try these, and do without. A filter cannot see whether an openat2 would truncate. */
static const char ABSENT[] = "clone3 io_uring_setup openat2 sched_setaffinity setpriority";

enum { WRITING = O_ACCMODE | O_CREAT | O_TRUNC };

static const struct {
    int number;
    struct scmp_arg_cmp test;
} ALLOWED_IF[] = {
    {SCMP_SYS(open), {1, SCMP_CMP_MASKED_EQ, WRITING, 0}},
    {SCMP_SYS(openat), {2, SCMP_CMP_MASKED_EQ, WRITING, 0}},
    {SCMP_SYS(clone), {0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD}},
    {SCMP_SYS(prlimit64), {0, SCMP_CMP_EQ, 0, 0}},
    {SCMP_SYS(prctl), {0, SCMP_CMP_EQ, PR_SET_NAME, 0}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_LE, F_SETFL, 0}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0}},
};

static int answer_all(scmp_filter_ctx filter, const char *names, uint32_t action) {
    struct arena arena = {0};
    int result = 0;
    for (const char *name; result == 0 && (name = next_word(&arena, &names));) {
        result = seccomp_rule_add(filter, action, seccomp_syscall_resolve_name(name), 0);
    }
    arena_free(&arena);
    return result;
}

int searcher_calls_allow(scmp_filter_ctx filter) {
    int result = answer_all(filter, ALLOWED, SCMP_ACT_ALLOW);
    result = result ? result : answer_all(filter, ABSENT, SCMP_ACT_ERRNO(ENOSYS));
    result = result ? result : answer_all(filter, "ioctl", SCMP_ACT_ERRNO(ENOTTY));
    for (size_t i = 0; result == 0 && i < COUNT(ALLOWED_IF); i++) {
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, ALLOWED_IF[i].number, 1, ALLOWED_IF[i].test);
    }
    /* libc names another thread through a file in /proc. */
    const struct scmp_arg_cmp updates = {2, SCMP_CMP_MASKED_EQ, WRITING, O_RDWR};
    return result ? result : seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(openat), 1, updates);
}
