#include "supervisor/kernel/generator/parser_calls.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "policy/base/text.h"

/* For descriptors, memory, time and signals, as glibc and the sanitizers use them. qsort calls sysinfo. */
static const char FOR_ALL[] =
    "read write poll ppoll close brk munmap mremap madvise sysinfo getrandom clock_gettime "
    "futex rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall "
    "sched_yield getpid gettid exit exit_group";

/*
 * There is no sendto or sendmsg: with TCP Fast Open they can connect a socket anew, to any address. Nor is
 * there setsockopt, which can give one a source route.
 */
static const char *const FOR_ONE[PARSERS] = {
    [PARSER_HELPER] = "recvfrom recvmsg pipe2 splice shutdown set_robust_list rseq sched_getaffinity",
    [PARSER_RELAY] = "",
};

static const struct {
    enum parser_kind parser; /* PARSERS for all */
    int number;
    struct scmp_arg_cmp test;
} ALLOWED_IF[] = {
    {PARSERS, SCMP_SYS(mmap), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
    {PARSERS, SCMP_SYS(mprotect), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
    {PARSER_HELPER, SCMP_SYS(clone), {0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD}},
    {PARSER_HELPER, SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETPIPE_SZ, 0}},
    {PARSER_HELPER, SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETFL, 0}},
    {PARSER_RELAY, SCMP_SYS(ioctl), {1, SCMP_CMP_EQ, TIOCGWINSZ, 0}},
    {PARSER_RELAY, SCMP_SYS(ioctl), {1, SCMP_CMP_EQ, TIOCSWINSZ, 0}},
};

int parser_calls_allow(scmp_filter_ctx filter, enum parser_kind parser) {
    struct arena arena = {0};
    const char *names = trimmed(&arena, arena_printf(&arena, "%s %s", FOR_ALL, FOR_ONE[parser]));
    int result = 0;
    for (const char *name; result == 0 && (name = next_word(&arena, &names));) {
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name), 0);
    }
    for (size_t i = 0; result == 0 && i < COUNT(ALLOWED_IF); i++) {
        if (ALLOWED_IF[i].parser == parser || ALLOWED_IF[i].parser == PARSERS) {
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, ALLOWED_IF[i].number, 1, ALLOWED_IF[i].test);
        }
    }
    arena_free(&arena);
    return result;
}
