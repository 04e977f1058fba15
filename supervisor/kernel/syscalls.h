/* Every syscall of x86-64 and arm64, classified once. The filter and the dispatch are both made from this. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What the monitor does for a trapped call. */
enum operation {
    OP_FAIL,   /* not trapped: the filter answers with the row's error, as an older kernel might */
    OP_REFUSE, /* fails with the row's error, and explains why */
    OP_OPEN,
    OP_OPENAT2,
    OP_MKDIR,
    OP_MKNOD,
    OP_SYMLINK,
    OP_UNLINK,
    OP_RENAME,
    OP_LINK,
    OP_TRUNCATE,
    OP_CHMOD,
    OP_CHOWN,
    OP_UTIME,
    OP_UTIMES,
    OP_UTIMENS,
    OP_SETXATTR,
    OP_REMOVEXATTR,
    OP_SET_FLAGS,
    OP_EXEC,
    OP_SEARCH,
    OP_KILL,
    OP_REACH, /* acts on the process that its first value names */
    OP_STAT_SOCKET,
    OP_SET_UID,
    OP_SET_GID,
    OP_SET_RIGHTS,
    OP_SETSID,
    OP_LOCK,
    OP_SOCKET,
    OP_SOCKETPAIR,
    OP_SHARE_DESCRIPTORS,
    OP_BIND,
    OP_LISTEN,
    OP_CONNECT,
    OP_SENDTO,
    OP_SENDMSG,
    OP_SENDMMSG,
    OP_LOOKUP,
    OP_STEER,
    OP_COUNT,
};

/* Facts about a run. A filter is compiled for each combination. */
enum {
    RUN_PRIVILEGED = 1 << 0, /* its processes can change their ids */
    RUN_UNSCOPED = 1 << 1,   /* Landlock does not confine signals and abstract sockets */
    RUN_PRELOAD = 1 << 2,    /* there is no listener */
    RUN_DIRECT =
        1 << 3, /* every host is allowed and Landlock guards Unix sockets: tagged socket calls pass */
    RUN_NO_GETFD = 1 << 4, /* pidfd_getfd is refused, so the supervisor makes the sockets */
    RUN_VARIANTS = 1 << 5,
};

/* Holds if (args[index] & mask) == value; with no mask, if args[index] != value. */
struct argument_test {
    unsigned char position; /* index + 1, or 0 for no test */
    uint64_t mask;
    uint64_t value;
};

/* It holds no pointer, since the loader would have to adjust each at every start. */
struct syscall_row {
    char name[24];
    enum operation operation;
    /*
     * A letter for each argument: d and p are a directory and a path, D and P a second pair, f the flags,
     * v a value and - nothing. A d without a p is the descriptor to act on.
     */
    char signature[8];
    unsigned flags; /* that the call implies */
    struct argument_test tests[3];
    unsigned only;   /* RUN_ facts that must all hold for the row to apply */
    unsigned unless; /* RUN_ facts that must all be absent */
    int error;
    int number; /* for calls that older releases of libseccomp cannot name */
    char reason[72];
};

extern const struct syscall_row SYSCALL_ROWS[];
extern const size_t SYSCALL_ROW_COUNT;
/* Space-separated. A call with rows passes too, whenever none of them applies. */
extern const char *const PASSED_SYSCALLS[];

/* Both architectures share their numbers from FIRST_SHARED on. What lies past LAST_REVIEWED gets ENOSYS. */
enum { SYSCALL_FIRST_SHARED = 424, SYSCALL_LAST_REVIEWED = 469 };

/* A prctl that no kernel knows, by which the stand-in for a search asks for its socket. */
enum { SEARCH_OPTION = 0x70777366 };

/* A prctl that no kernel knows. Only the filter of a run answers it with PROBE_ERROR. */
enum { PROBE_OPTION = 0x70777270, PROBE_ERROR = 130 };
