#include "supervisor/launch/host.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/identity.h"
#include "supervisor/kernel/landlock.h"
#include "supervisor/kernel/process.h"
#include "supervisor/kernel/syscalls.h"

static int check_supervisor_access(bool privileged, struct error *error) {
    char scope = '0';
    AUTO_FD int yama = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
    if (yama >= 0 && read(yama, &scope, 1) == 1 && scope > (privileged ? '2' : '1')) {
        return error_set(
            error, -EPERM,
            "kernel.yama.ptrace_scope is %c, so the supervisor could not read what a command asks for; "
            "it needs 0 or 1",
            scope);
    }
    char copy = 0;
    int result = process_read(getpid(), (uintptr_t)&scope, &copy, 1);
    if (result < 0) {
        return error_set(error, -EPERM, "this host refuses process_vm_readv, which the supervisor needs: %s",
                         strerror(-result));
    }
    AUTO_FD int root = handle_open(AT_FDCWD, "/", 0, 0);
    if (root < 0) {
        return error_set(error, -ENOSYS, "this host refuses openat2, which the supervisor needs: %s",
                         strerror(-root));
    }
    return 0;
}

int host_examine(struct host *host, enum engine engine, struct error *error) {
    int abi = landlock_abi();
    if (abi == 0) {
        return error_set(
            error, -ENOSYS,
            "this kernel offers no Landlock: permwrap needs Linux 5.15 or later, with landlock in the "
            "lsm= list of its boot options");
    }
    if (engine == ENGINE_PRELOAD && abi < LANDLOCK_ABI_TRUNCATE) {
        return error_set(error, -ENOSYS,
                         "--engine preload needs Linux 6.2 or later: Landlock ABI %d cannot stop a file from "
                         "being truncated",
                         abi);
    }
    int privileged = identity_limit();
    if (privileged < 0) {
        return error_set(error, -EPERM, "cannot give up capabilities: %s", strerror(-privileged));
    }
    *host = (struct host){abi, (privileged ? RUN_PRIVILEGED : 0U) |
                                   (abi < LANDLOCK_ABI_SCOPES ? RUN_UNSCOPED : 0U) |
                                   (engine == ENGINE_PRELOAD ? RUN_PRELOAD : 0U)};
    return check_supervisor_access(privileged, error);
}
