/* Starts a program on what looks like an older or more restricted host: hide FEATURE... -- PROGRAM [ARG...]
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/ioctl.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { FAILURE = 99, WAIT_KILLABLE_RECV = 1 << 5 };
enum { FIRST_AFTER_5_15 = 449, LAST_NUMBER = 480 };

static scmp_filter_ctx filter;

static void check(int result, const char *what) {
    if (result < 0) {
        errx(FAILURE, "%s: %s", what, strerror(-result));
    }
}

static void fail_call(int number, unsigned error) {
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), number, 0), "seccomp_rule_add");
}

static void fail_value(int number, unsigned position, scmp_datum_t mask, scmp_datum_t value, unsigned error) {
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), number, 1,
                           SCMP_CMP(position, SCMP_CMP_MASKED_EQ, mask, value)),
          "seccomp_rule_add");
}

static void fail_flag(int number, unsigned position, scmp_datum_t flag, unsigned error) {
    fail_value(number, position, flag, flag, error);
}

/* A filter can only make a call fail, so the library beside this program answers for the ABI. */
static void pretend_abi(const char *abi) {
    char path[PATH_MAX] = {0};
    static const char library[] = "/libhide.so";
    if (readlink("/proc/self/exe", path, sizeof path - sizeof library) < 0) {
        err(FAILURE, "/proc/self/exe");
    }
    memcpy(strrchr(path, '/'), library, sizeof library);
    if (access(path, R_OK) < 0 || setenv("LD_PRELOAD", path, 1) < 0 ||
        setenv("HIDE_LANDLOCK_ABI", abi, 1) < 0) {
        err(FAILURE, "%s", path);
    }
}

static void hide_landlock(void) {
    fail_call(SYS_landlock_create_ruleset, ENOSYS);
}

static void hide_killable_wait(void) {
    fail_flag(SYS_seccomp, 1, WAIT_KILLABLE_RECV, EINVAL);
}

static void hide_user_namespaces(void) {
    fail_flag(SYS_unshare, 0, CLONE_NEWUSER, EPERM);
    fail_flag(SYS_clone, 0, CLONE_NEWUSER, EPERM);
    fail_call(SYS_clone3, ENOSYS);
}

static void hide_process_memory(void) {
    fail_call(SYS_process_vm_readv, EPERM);
}

static void pretend_docker(void) {
    static const int refused[] = {SYS_pidfd_getfd, SYS_kcmp,    SYS_unshare, SYS_setns,
                                  SYS_mount,       SYS_umount2, SYS_bpf,     SYS_io_uring_setup};
    static const int dropped[] = {CAP_SYS_ADMIN,    CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH,
                                  CAP_SYS_RESOURCE, CAP_SYS_NICE,   CAP_NET_ADMIN};
    for (size_t i = 0; i < COUNT(refused); i++) {
        fail_call(refused[i], EPERM);
    }
    hide_user_namespaces();
    for (size_t i = 0; geteuid() == 0 && i < COUNT(dropped); i++) {
        prctl(PR_CAPBSET_DROP, dropped[i], 0, 0, 0);
    }
}

/* What old calls have learnt since 5.15: if the masked argument has this value, 5.15 gives that error. */
static const struct {
    int number;
    unsigned position;
    scmp_datum_t mask, value;
    unsigned error;
} LATER_USES[] = {
    {SYS_pidfd_open, 1, O_EXCL, O_EXCL, EINVAL},                /* PIDFD_THREAD */
    {SYS_ioctl, 1, UINT32_MAX, _IOW('!', 4, uint64_t), EINVAL}, /* a listener's flags */
    {SYS_ioctl, 1, UINT16_MAX, _IO(0xFF, 11), ENOTTY},          /* PIDFD_GET_INFO */
    {SYS_ioctl, 1, UINT16_MAX, _IO('f', 17), ENOTTY},           /* PROCMAP_QUERY */
    {SYS_getsockopt, 2, UINT32_MAX, 77, ENOPROTOOPT},           /* SO_PEERPIDFD */
    {SYS_fcntl, 1, UINT32_MAX, 1027, EINVAL},                   /* F_DUPFD_QUERY */
    {SYS_fcntl, 1, UINT32_MAX, 1028, EINVAL},                   /* F_CREATED_QUERY */
    {SYS_memfd_create, 1, 0x08, 0x08, EINVAL},                  /* MFD_NOEXEC_SEAL */
    {SYS_memfd_create, 1, 0x10, 0x10, EINVAL},                  /* MFD_EXEC */
    {SYS_execveat, 4, 0x10000, 0x10000, EINVAL},                /* AT_EXECVE_CHECK */
    {SYS_statx, 1, UINT64_MAX, 0, EFAULT},                      /* NULL for an empty path */
    {SYS_newfstatat, 1, UINT64_MAX, 0, EFAULT},                 /* the same */
    {SYS_landlock_add_rule, 1, UINT32_MAX, 2, EINVAL},          /* a rule for a port */
};

static void pretend_oldest_kernel(void) {
    pretend_abi("1");
    hide_killable_wait();
    for (size_t i = 0; i < COUNT(LATER_USES); i++) {
        fail_value(LATER_USES[i].number, LATER_USES[i].position, LATER_USES[i].mask, LATER_USES[i].value,
                   LATER_USES[i].error);
    }
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SYS_landlock_restrict_self, 1,
                           SCMP_CMP(1, SCMP_CMP_NE, 0)),
          "seccomp_rule_add");
    if (geteuid() != 0) {
        fail_flag(SYS_linkat, 4, AT_EMPTY_PATH, ENOENT);
    }
    for (int number = FIRST_AFTER_5_15; number <= LAST_NUMBER; number++) {
        fail_call(number, ENOSYS);
    }
}

static void take_listener(void) {
    check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SYS_acct, 0), "seccomp_rule_add");
}

/* The place stays taken while the descriptor is open, so a child holds it for as long as the program runs. */
static void hold_listener(int listener) {
    pid_t program = getpid();
    pid_t holder = fork();
    if (holder < 0) {
        err(FAILURE, "fork");
    }
    if (holder == 0) {
        close_range(STDIN_FILENO, STDERR_FILENO, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
        while (getppid() == program) {
            pause();
        }
        _exit(0);
    }
    close(listener);
}

static const struct {
    const char *name;
    void (*apply)(void);
} FEATURES[] = {
    {"no-landlock", hide_landlock},
    {"no-killable-wait", hide_killable_wait},
    {"no-user-namespaces", hide_user_namespaces},
    {"no-process-memory", hide_process_memory},
    {"docker", pretend_docker},
    {"linux-5.15", pretend_oldest_kernel},
    {"listener-taken", take_listener},
};

static void apply(const char *name) {
    static const char abi[] = "landlock-";
    if (strncmp(name, abi, strlen(abi)) == 0) {
        pretend_abi(name + strlen(abi));
        return;
    }
    for (size_t i = 0; i < COUNT(FEATURES); i++) {
        if (strcmp(name, FEATURES[i].name) == 0) {
            FEATURES[i].apply();
            return;
        }
    }
    errx(FAILURE, "unknown feature %s", name);
}

int main(int argc, char **argv) {
    filter = seccomp_init(SCMP_ACT_ALLOW);
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW), "seccomp_attr_set");
    int at = 1;
    for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
        apply(argv[at]);
    }
    if (at + 1 >= argc) {
        errx(FAILURE, "usage: hide FEATURE... -- PROGRAM [ARG...]");
    }
    check(seccomp_load(filter), "seccomp_load");
    if (seccomp_notify_fd(filter) >= 0) {
        hold_listener(seccomp_notify_fd(filter));
    }
    execvp(argv[at + 1], argv + at + 1);
    err(FAILURE, "%s", argv[at + 1]);
}
