/* Landlock, for every ABI. The rights are spelled out here because distributions' headers lag. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    LANDLOCK_ABI_TRUNCATE = 3,
    LANDLOCK_ABI_TCP = 4,
    LANDLOCK_ABI_SCOPES = 6,
    LANDLOCK_ABI_UNIX = 9,
    LANDLOCK_ABI_UDP = 10,
};

enum {
    FS_EXECUTE = 1 << 0,
    FS_WRITE_FILE = 1 << 1,
    FS_READ_FILE = 1 << 2,
    FS_READ_DIR = 1 << 3,
    FS_REMOVE_DIR = 1 << 4,
    FS_REMOVE_FILE = 1 << 5,
    FS_MAKE_DIR = 1 << 7,
    FS_MAKE_REG = 1 << 8,
    FS_MAKE_SOCK = 1 << 9,
    FS_MAKE_FIFO = 1 << 10,
    FS_MAKE_SYM = 1 << 12,
    FS_REFER = 1 << 13,
    FS_TRUNCATE = 1 << 14,
    FS_IOCTL_DEV = 1 << 15,
    FS_RESOLVE_UNIX = 1 << 16,

    FS_RUN = FS_EXECUTE | FS_READ_FILE,
    FS_READ = FS_RUN | FS_READ_DIR,
    FS_WRITE = FS_WRITE_FILE | FS_REMOVE_DIR | FS_REMOVE_FILE | FS_MAKE_DIR | FS_MAKE_REG | FS_MAKE_SOCK |
               FS_MAKE_FIFO | FS_MAKE_SYM | FS_REFER | FS_TRUNCATE | FS_IOCTL_DEV | FS_RESOLVE_UNIX,
};

/* A ruleset under construction. It refuses all that the kernel can refuse, until something is granted. */
struct landlock {
    int fd;
    uint64_t handled;
};

/* 0 if the kernel has no Landlock, or has it switched off. */
int landlock_abi(void);
/* With `no_hosts`, it also refuses to aim TCP and UDP sockets. */
int landlock_create(struct landlock *landlock, int abi, bool no_hosts);
/* Grants rights on a real path and all below it. A path that is absent or a symlink grants nothing, and
 * yields false. */
bool landlock_grant(const struct landlock *landlock, const char *real, uint64_t rights);
/* The same for an open file. False if the rule is not taken. */
bool landlock_grant_handle(const struct landlock *landlock, int handle, uint64_t rights);
/* Confines the calling thread, and sets no_new_privs. */
int landlock_enter(const struct landlock *landlock);
