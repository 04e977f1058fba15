#include "supervisor/kernel/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/prctl.h>

#include "preload/protocol/protocol.h"

// clang-format off
#define IS(index, value)    {(index) + 1, UINT32_MAX, (value)}
#define IS_NOT(index, value) {(index) + 1, 0, (value)}
#define HAS(index, bits)    {(index) + 1, (bits), (bits)}
#define LACKS(index, bits)  {(index) + 1, (bits), 0}
/* An ioctl by its type and number, whatever the size of its argument. */
#define IOCTL(type, number) {2, 0xffff, (type) << 8 | (number)}

#define ABSENT OP_FAIL, .error = ENOSYS
#define REFUSED(why) OP_REFUSE, .error = EPERM, .reason = {why}
#define UNTAGGED LACKS(0, SOCKET_TAG)
#define NEEDS_SHIM OP_FAIL, .error = EACCES, .only = RUN_PRELOAD, .unless = RUN_DIRECT
#define NOFOLLOW .flags = AT_SYMLINK_NOFOLLOW

#define MOUNTS "mounts, roots and namespaces would give files other names"
#define KERNEL "it would let the kernel reach files or memory on the command's behalf"
#define TYPING "it would type into the terminal"
#define VOLUMES "it would copy, seal or remove files without naming them"
#define LISTENER "a second seccomp listener could answer in the supervisor's place"

const struct syscall_row SYSCALL_ROWS[] = {
    /* An O_PATH handle reaches nothing but metadata, and the kernel cannot inject one. */
    {"open",         OP_OPEN,        "pfv",   .tests = {LACKS(1, O_PATH)}},
    {"openat",       OP_OPEN,        "dpfv",  .tests = {LACKS(2, O_PATH)}},
    {"creat",        OP_OPEN,        "pv",    .flags = O_CREAT | O_WRONLY | O_TRUNC},
    {"openat2",      OP_OPENAT2,     .signature = "dpvv"},

    {"mkdir",        OP_MKDIR,       .signature = "pv"},
    {"mkdirat",      OP_MKDIR,       .signature = "dpv"},
    {"mknod",        OP_MKNOD,       .signature = "pvv"},
    {"mknodat",      OP_MKNOD,       .signature = "dpvv"},
    {"symlink",      OP_SYMLINK,     .signature = "vp"},
    {"symlinkat",    OP_SYMLINK,     .signature = "vdp"},
    {"unlink",       OP_UNLINK,      .signature = "p"},
    {"rmdir",        OP_UNLINK,      "p",     .flags = AT_REMOVEDIR},
    {"unlinkat",     OP_UNLINK,      .signature = "dpf"},
    {"rename",       OP_RENAME,      .signature = "pP"},
    {"renameat",     OP_RENAME,      .signature = "dpDP"},
    {"renameat2",    OP_RENAME,      .signature = "dpDPf"},
    {"link",         OP_LINK,        .signature = "pP"},
    {"linkat",       OP_LINK,        .signature = "dpDPf"},

    {"truncate",     OP_TRUNCATE,    .signature = "pv"},
    {"chmod",        OP_CHMOD,       .signature = "pv"},
    {"fchmod",       OP_CHMOD,       .signature = "dv"},
    {"fchmodat",     OP_CHMOD,       .signature = "dpv"},
    {"fchmodat2",    OP_CHMOD,       "dpvf",  .number = 452},
    {"chown",        OP_CHOWN,       .signature = "pvv"},
    {"lchown",       OP_CHOWN,       "pvv",   NOFOLLOW},
    {"fchown",       OP_CHOWN,       .signature = "dvv"},
    {"fchownat",     OP_CHOWN,       .signature = "dpvvf"},
    {"utime",        OP_UTIME,       .signature = "pv"},
    {"utimes",       OP_UTIMES,      .signature = "pv"},
    {"futimesat",    OP_UTIMES,      .signature = "dpv"},
    {"utimensat",    OP_UTIMENS,     .signature = "dpvf"},
    {"setxattr",     OP_SETXATTR,    .signature = "pvvvv"},
    {"lsetxattr",    OP_SETXATTR,    "pvvvv", NOFOLLOW},
    {"fsetxattr",    OP_SETXATTR,    .signature = "dvvvv"},
    {"removexattr",  OP_REMOVEXATTR, .signature = "pv"},
    {"lremovexattr", OP_REMOVEXATTR, "pv",    NOFOLLOW},
    {"fremovexattr", OP_REMOVEXATTR, .signature = "dv"},
    {"ioctl",        OP_SET_FLAGS,   "dvv",   .tests = {IOCTL('f', 2)}},  /* FS_IOC_SETFLAGS */
    {"ioctl",        OP_SET_FLAGS,   "dvv",   .tests = {IOCTL('X', 32)}}, /* FS_IOC_FSSETXATTR */

    {"execve",       OP_EXEC,        .signature = "pv"},
    {"execveat",     OP_EXEC,        .signature = "dpv-f"},
    {"prctl",        OP_SEARCH,      .tests = {IS(0, SEARCH_OPTION)}},

    {"kill",              OP_KILL,  .signature = "vv"},
    {"prlimit64",         OP_REACH, "v",   .tests = {IS_NOT(0, 0), IS_NOT(2, 0)}},
    {"tkill",             OP_REACH, "v",   .only = RUN_UNSCOPED},
    {"tgkill",            OP_REACH, "v",   .only = RUN_UNSCOPED},
    {"rt_sigqueueinfo",   OP_REACH, "v",   .only = RUN_UNSCOPED},
    {"rt_tgsigqueueinfo", OP_REACH, "v",   .only = RUN_UNSCOPED},
    {"fcntl",             OP_REACH, "--v", .only = RUN_UNSCOPED, .tests = {IS(1, F_SETOWN)}},
    {"prctl",             OP_STAT_SOCKET, "-dpv", .tests = {IS(0, STAT_SOCKET_OPTION)}},
    /* These name their target where another thread could swap it. */
    {"pidfd_send_signal", ABSENT,                  .only = RUN_UNSCOPED},
    {"fcntl",             OP_FAIL, .error = EINVAL, .only = RUN_UNSCOPED, .tests = {IS(1, F_SETOWN_EX)}},
    {"ioctl",             OP_FAIL, .error = EPERM,  .only = RUN_UNSCOPED, .tests = {IOCTL(0x89, 1)}}, /* FIOSETOWN */
    {"ioctl",             OP_FAIL, .error = EPERM,  .only = RUN_UNSCOPED, .tests = {IOCTL(0x89, 2)}}, /* SIOCSPGRP */

    /* These go ahead. The monitor only has to know of them. */
    {"setuid",    OP_SET_UID,    "v",   .only = RUN_PRIVILEGED},
    {"setreuid",  OP_SET_UID,    "vv",  .only = RUN_PRIVILEGED},
    {"setresuid", OP_SET_UID,    "vvv", .only = RUN_PRIVILEGED},
    {"setfsuid",  OP_SET_UID,    "v",   .only = RUN_PRIVILEGED},
    {"setgid",    OP_SET_GID,    "v",   .only = RUN_PRIVILEGED},
    {"setregid",  OP_SET_GID,    "vv",  .only = RUN_PRIVILEGED},
    {"setresgid", OP_SET_GID,    "vvv", .only = RUN_PRIVILEGED},
    {"setfsgid",  OP_SET_GID,    "v",   .only = RUN_PRIVILEGED},
    {"setgroups", OP_SET_RIGHTS,        .only = RUN_PRIVILEGED},
    {"capset",    OP_SET_RIGHTS,        .only = RUN_PRIVILEGED},
    {"prctl",     OP_SET_RIGHTS,        .only = RUN_PRIVILEGED, .tests = {IS(0, PR_CAPBSET_DROP)}},
    {"prctl",     OP_SET_RIGHTS,        .only = RUN_PRIVILEGED, .tests = {IS(0, PR_SET_SECUREBITS)}},
    {"prctl",     OP_SET_RIGHTS,        .only = RUN_PRIVILEGED, .tests = {IS(0, PR_CAP_AMBIENT)}},
    {"setsid",    .operation = OP_SETSID},
    {"flock",     OP_LOCK, .tests = {LACKS(1, LOCK_UN)}},
    {"fcntl",     OP_LOCK, .tests = {IS(1, F_OFD_SETLK)}},
    {"fcntl",     OP_LOCK, .tests = {IS(1, F_OFD_SETLKW)}},
    {"fcntl",     OP_LOCK, .tests = {IS(1, F_SETLEASE)}},

    {"mount",             REFUSED(MOUNTS)},
    {"umount2",           REFUSED(MOUNTS)},
    {"pivot_root",        REFUSED(MOUNTS)},
    {"chroot",            REFUSED(MOUNTS)},
    {"setns",             REFUSED(MOUNTS)},
    {"unshare",           REFUSED(MOUNTS), .tests = {HAS(0, CLONE_NEWUSER)}},
    {"clone",             REFUSED(MOUNTS), .tests = {HAS(0, CLONE_NEWUSER)}},
    {"open_by_handle_at", REFUSED(KERNEL)},
    {"acct",              REFUSED(KERNEL)},
    {"swapon",            REFUSED(KERNEL)},
    {"swapoff",           REFUSED(KERNEL)},
    {"bpf",               REFUSED(KERNEL)},
    {"init_module",       REFUSED(KERNEL)},
    {"finit_module",      REFUSED(KERNEL)},
    {"delete_module",     REFUSED(KERNEL)},
    {"kexec_load",        REFUSED(KERNEL)},
    {"kexec_file_load",   REFUSED(KERNEL)},
    {"iopl",              REFUSED(KERNEL)},
    {"ioperm",            REFUSED(KERNEL)},
    {"seccomp",           REFUSED(LISTENER), .tests = {HAS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)}},
    {"ioctl",             REFUSED(TYPING),   .tests = {IOCTL('T', 0x12)}}, /* TIOCSTI */
    {"ioctl",             REFUSED(TYPING),   .tests = {IOCTL('T', 0x1c)}}, /* TIOCLINUX */
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL('v', 2)}},    /* FS_IOC_SETVERSION */
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL('f', 4)}},    /* the same, on ext4 */
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL('f', 19)}},   /* FS_IOC_SET_ENCRYPTION_POLICY */
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL('f', 133)}},  /* FS_IOC_ENABLE_VERITY */
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL(0x94, 1)}},   /* btrfs subvolumes and snapshots */
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL(0x94, 14)}},
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL(0x94, 15)}},
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL(0x94, 23)}},
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL(0x94, 24)}},
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL(0x94, 26)}},
    {"ioctl",             REFUSED(VOLUMES),  .tests = {IOCTL(0x94, 63)}},

    {"socket",     OP_SOCKET,     "vvv",    .unless = RUN_DIRECT | RUN_NO_GETFD, .tests = {IS_NOT(0, AF_UNIX)}},
    {"socket",     OP_SOCKET,     "vvv",    .only = RUN_NO_GETFD},
    {"socketpair", OP_SOCKETPAIR, "vvvv",   .unless = RUN_DIRECT | RUN_NO_GETFD, .tests = {IS_NOT(0, AF_UNIX)}},
    {"socketpair", OP_SOCKETPAIR, "vvvv",   .only = RUN_NO_GETFD},
    {"listen",     OP_LISTEN,     "vv",     .unless = RUN_DIRECT | RUN_NO_GETFD},
    {"listen",     OP_LISTEN,     "vv",     .only = RUN_NO_GETFD},
    {"bind",       OP_BIND,       "vvv",    .unless = RUN_DIRECT},
    {"bind",       OP_BIND,       "vvv",    .only = RUN_DIRECT, .tests = {UNTAGGED}},
    {"connect",    OP_CONNECT,    "vvv",    .unless = RUN_DIRECT},
    {"connect",    OP_CONNECT,    "vvv",    .only = RUN_DIRECT, .tests = {UNTAGGED}},
    {"sendto",     OP_SENDTO,     "vvvf-",  .unless = RUN_DIRECT, .tests = {IS_NOT(4, 0)}},
    {"sendto",     OP_SENDTO,     "vvvf-",  .only = RUN_DIRECT, .tests = {IS_NOT(4, 0), UNTAGGED}},
    {"sendmsg",    OP_SENDMSG,    "vvf",    .unless = RUN_DIRECT},
    {"sendmsg",    OP_SENDMSG,    "vvf",    .only = RUN_DIRECT, .tests = {UNTAGGED}},
    {"sendmmsg",   OP_SENDMMSG,   "vvvf",   .unless = RUN_DIRECT},
    {"sendmmsg",   OP_SENDMMSG,   "vvvf",   .only = RUN_DIRECT, .tests = {UNTAGGED}},
    {"prctl",      OP_LOOKUP,     "-v",     .unless = RUN_DIRECT, .tests = {IS(0, LOOKUP_OPTION)}},
    {"clone",      OP_SHARE_DESCRIPTORS,    .tests = {{1, CLONE_FILES | CLONE_THREAD | CLONE_NEWUSER, CLONE_FILES}}},
    /* With no listener, a program that goes around the shim gets nowhere. libc lists interfaces that way. */
    {"connect",    NEEDS_SHIM, .tests = {UNTAGGED}},
    {"listen",     NEEDS_SHIM, .tests = {UNTAGGED}},
    {"sendto",     NEEDS_SHIM, .tests = {IS_NOT(4, 0), UNTAGGED, IS_NOT(5, sizeof(struct sockaddr_nl))}},
    {"sendmsg",    NEEDS_SHIM, .tests = {UNTAGGED}},
    {"sendmmsg",   NEEDS_SHIM, .tests = {UNTAGGED}},
    /* A source route leads to another host than was judged. A cork lets more bytes join a judged query. */
    {"setsockopt", OP_STEER, .unless = RUN_DIRECT, .tests = {IS(1, IPPROTO_IP), IS(2, IP_OPTIONS)}},
    {"setsockopt", OP_STEER, .unless = RUN_DIRECT, .tests = {IS(1, IPPROTO_IPV6), IS(2, IPV6_RTHDR)}},
    {"setsockopt", OP_STEER, .unless = RUN_DIRECT, .tests = {IS(1, IPPROTO_IPV6), IS(2, IPV6_2292PKTOPTIONS)}},
    {"setsockopt", OP_STEER, .unless = RUN_DIRECT, .tests = {IS(1, IPPROTO_UDP), IS(2, UDP_CORK)}},

    /* Programs probe for these and do without them. */
    {"io_uring_setup",    ABSENT}, /* its operations skip the filter */
    {"io_uring_enter",    ABSENT},
    {"io_uring_register", ABSENT},
    {"clone3",            ABSENT}, /* its flags are in memory */
    {"add_key",           ABSENT}, /* the user's keyring holds credentials */
    {"request_key",       ABSENT},
    {"keyctl",            ABSENT},
    {"uselib",            ABSENT},
    {"open_tree",         ABSENT},
    {"move_mount",        ABSENT},
    {"fsopen",            ABSENT},
    {"fsconfig",          ABSENT},
    {"fsmount",           ABSENT},
    {"fspick",            ABSENT},
    {"mount_setattr",     ABSENT},
    {"setxattrat",        ABSENT, .number = 463},
    {"removexattrat",     ABSENT, .number = 466},
    {"open_tree_attr",    ABSENT, .number = 467},
    {"file_setattr",      ABSENT, .number = 469},
    /*
     * The monitor could not read the arguments of a non-dumpable process, so this succeeds and does nothing.
     * Landlock closes the process's memory to every other run all the same.
     */
    {"prctl",                   OP_FAIL, .error = 0, .tests = {IS(0, PR_SET_DUMPABLE), IS(1, 0)}},
    /* The monitor would act outside a program's own Landlock layer, so say that there is none to be had. */
    {"landlock_create_ruleset", OP_FAIL, .error = EOPNOTSUPP},
    {"prctl",                   OP_FAIL, .error = PROBE_ERROR, .tests = {IS(0, PROBE_OPTION)}},
};
// clang-format on

const size_t SYSCALL_ROW_COUNT = sizeof SYSCALL_ROWS / sizeof *SYSCALL_ROWS;

const char *const PASSED_SYSCALLS[] = {
    /* Descriptors that are already open. */
    ("read write close lseek pread64 pwrite64 readv writev preadv pwritev preadv2 pwritev2 dup dup2 dup3 "
     "sendfile splice tee vmsplice copy_file_range fsync fdatasync sync syncfs sync_file_range "
     "ftruncate fallocate fadvise64 readahead getdents getdents64 close_range cachestat pipe pipe2 "
     "io_setup io_destroy io_getevents io_pgetevents io_submit io_cancel memfd_create memfd_secret"),
    /* Metadata, which is not secret. */
    ("stat fstat lstat newfstatat statx statfs fstatfs ustat sysfs access faccessat faccessat2 readlink "
     "readlinkat getcwd chdir fchdir umask getxattr lgetxattr fgetxattr getxattrat listxattr llistxattr "
     "flistxattr listxattrat file_getattr name_to_handle_at statmount listmount inotify_init inotify_init1 "
     "inotify_add_watch inotify_rm_watch fanotify_init fanotify_mark"),
    /* Waiting and time. */
    ("poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 "
     "eventfd eventfd2 futex futex_waitv futex_wake futex_wait futex_requeue set_robust_list get_robust_list "
     "pause nanosleep clock_nanosleep alarm getitimer setitimer timer_create timer_settime timer_gettime "
     "timer_getoverrun timer_delete timerfd_create timerfd_settime timerfd_gettime time times gettimeofday "
     "clock_gettime clock_getres restart_syscall"),
    /* Memory. Landlock keeps the calls that reach another process inside the run. */
    ("mmap mprotect munmap mremap brk msync mincore madvise mlock mlock2 munlock mlockall munlockall mseal "
     "remap_file_pages mbind set_mempolicy set_mempolicy_home_node get_mempolicy membarrier pkey_mprotect "
     "pkey_alloc pkey_free map_shadow_stack userfaultfd ptrace process_vm_readv process_vm_writev "
     "process_madvise process_mrelease migrate_pages move_pages kcmp pidfd_getfd perf_event_open"),
    /* Processes and their own signals. */
    ("fork vfork exit exit_group wait4 waitid pidfd_open getpid getppid gettid getuid geteuid getgid getegid "
     "getresuid getresgid getgroups capget getpgid getpgrp setpgid getsid getrlimit setrlimit getrusage "
     "getpriority setpriority ioprio_set ioprio_get sched_yield sched_setparam sched_getparam "
     "sched_setscheduler sched_getscheduler sched_get_priority_max sched_get_priority_min "
     "sched_getaffinity sched_setaffinity "
     "sched_rr_get_interval sched_setattr sched_getattr getcpu rseq "
     "personality arch_prctl modify_ldt set_thread_area get_thread_area set_tid_address uname sysinfo "
     "getrandom rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigtimedwait rt_sigsuspend "
     "sigaltstack signalfd signalfd4 landlock_add_rule landlock_restrict_self lsm_get_self_attr "
     "lsm_set_self_attr lsm_list_modules"),
    /* Sockets and System V or POSIX IPC. */
    ("accept accept4 recvfrom recvmsg recvmmsg "
     "shutdown getsockname getpeername getsockopt shmget shmat shmctl shmdt semget semop "
     "semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify "
     "mq_getsetattr"),
    /* What these could change needs a capability that no run has. */
    ("syslog vhangup adjtimex clock_adjtime clock_settime settimeofday reboot sethostname setdomainname "
     "quotactl quotactl_fd"),
    /* Numbers that the kernel no longer implements. */
    ("_sysctl create_module get_kernel_syms query_module nfsservctl getpmsg putpmsg afs_syscall tuxcall "
     "security lookup_dcookie epoll_ctl_old epoll_wait_old vserver"),
    NULL,
};
