#include "supervisor/helpers/network/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/landlock.h"

/*
 * There is no sendto or sendmsg: with TCP Fast Open they can connect a socket anew, to any address. Nor is
 * there setsockopt, which can give one a source route.
 */
static const int ALLOWED[] = {
    /* Descriptors */
    SCMP_SYS(read), SCMP_SYS(write), SCMP_SYS(recvfrom), SCMP_SYS(recvmsg), SCMP_SYS(poll), SCMP_SYS(ppoll),
    SCMP_SYS(pipe2), SCMP_SYS(splice), SCMP_SYS(shutdown), SCMP_SYS(close),
    /* Memory and time */
    SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise), SCMP_SYS(getrandom),
    SCMP_SYS(clock_gettime),
    /* Threads, as glibc and the sanitizers run them */
    SCMP_SYS(futex), SCMP_SYS(set_robust_list), SCMP_SYS(rseq), SCMP_SYS(rt_sigaction),
    SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn), SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall),
    SCMP_SYS(sched_yield), SCMP_SYS(sched_getaffinity), SCMP_SYS(getpid), SCMP_SYS(gettid), SCMP_SYS(exit),
    SCMP_SYS(exit_group)};

static const struct {
    int number;
    struct scmp_arg_cmp test;
} ALLOWED_IF[] = {
    {SCMP_SYS(mmap), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
    {SCMP_SYS(mprotect), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
    {SCMP_SYS(clone), {0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETPIPE_SZ, 0}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETFL, 0}},
};

static int drop_capabilities(void) {
    cap_t none = cap_init();
    int result = none && cap_set_proc(none) == 0 ? 0 : -errno;
    cap_free(none);
    return result;
}

static int enter_empty_domain(void) {
    struct landlock landlock;
    int result = landlock_create(&landlock, landlock_abi(), true);
    if (result == 0) {
        result = landlock_enter(&landlock);
        close(landlock.fd);
    }
    return result;
}

/* Any other call fails with ENOSYS, which also makes glibc fall back from clone3 to clone. */
static int load_filter(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int result = filter ? 0 : -ENOMEM;
    for (size_t i = 0; i < COUNT(ALLOWED) && result == 0; i++) {
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, ALLOWED[i], 0);
    }
    for (size_t i = 0; i < COUNT(ALLOWED_IF) && result == 0; i++) {
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, ALLOWED_IF[i].number, 1, ALLOWED_IF[i].test);
    }
    result = result < 0 ? result : seccomp_load(filter);
    seccomp_release(filter);
    return result;
}

int confine_helper(void) {
    int result = prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 ? -errno : drop_capabilities();
    result = result < 0 ? result : enter_empty_domain();
    return result < 0 ? result : load_filter();
}
