#include "supervisor/kernel/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/openat2.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"

enum { SCOPE_ABSTRACT_SOCKET = 1 << 0, SCOPE_SIGNAL = 1 << 1 };
enum { NET_CONNECT_TCP = 1 << 1, NET_AIM_UDP = 1 << 3 };
enum { FILE_RIGHTS = FS_RUN | FS_WRITE_FILE | FS_TRUNCATE | FS_IOCTL_DEV | FS_RESOLVE_UNIX };

int landlock_abi(void) {
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return abi < 0 ? 0 : (int)abi;
}

static uint64_t known_rights(int abi) {
    static const uint64_t highest[LANDLOCK_ABI_UNIX + 1] = {0,
                                                            FS_MAKE_SYM,
                                                            FS_REFER,
                                                            FS_TRUNCATE,
                                                            FS_TRUNCATE,
                                                            FS_IOCTL_DEV,
                                                            FS_IOCTL_DEV,
                                                            FS_IOCTL_DEV,
                                                            FS_IOCTL_DEV,
                                                            FS_RESOLVE_UNIX};
    return 2 * highest[abi < LANDLOCK_ABI_UNIX ? abi : LANDLOCK_ABI_UNIX] - 1;
}

int landlock_create(struct landlock *landlock, int abi, bool no_hosts) {
    uint64_t aims =
        (abi >= LANDLOCK_ABI_TCP ? NET_CONNECT_TCP : 0U) | (abi >= LANDLOCK_ABI_UDP ? NET_AIM_UDP : 0U);
    const struct {
        uint64_t files, network, scopes;
    } handled = {known_rights(abi), no_hosts ? aims : 0,
                 abi >= LANDLOCK_ABI_SCOPES ? SCOPE_ABSTRACT_SOCKET | SCOPE_SIGNAL : 0};
    long fd = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (fd < 0) {
        return -errno;
    }
    *landlock = (struct landlock){(int)fd, handled.files};
    return 0;
}

bool landlock_grant_handle(const struct landlock *landlock, int handle, uint64_t rights) {
    const struct landlock_path_beneath_attr rule = {rights & landlock->handled, handle};
    return syscall(SYS_landlock_add_rule, landlock->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

bool landlock_grant(const struct landlock *landlock, const char *real, uint64_t rights) {
    AUTO_FD int fd = handle_open(AT_FDCWD, real, 0, RESOLVE_NO_SYMLINKS);
    if (fd >= 0 && !landlock_grant_handle(landlock, fd, rights)) {
        landlock_grant_handle(landlock, fd, rights & FILE_RIGHTS); /* it is not a directory */
    }
    return fd >= 0;
}

int landlock_enter(const struct landlock *landlock) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_landlock_restrict_self, landlock->fd, 0) < 0) {
        return -errno;
    }
    return 0;
}
