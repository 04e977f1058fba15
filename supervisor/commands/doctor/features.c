#include "supervisor/commands/doctor/features.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/kernel/landlock.h"
#include "supervisor/monitor/channel/channel.h"

enum { HAS_LISTENER = 1 << 0, HAS_KILLABLE = 1 << 1, HAS_SYNC_WAKE = 1 << 2 };

/* A filter cannot be removed, so a child tries it. */
static int try_listener(void) {
    pid_t child = fork();
    if (child == 0) {
        bool killable = false;
        int listener = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -1 : filter_install(0, &killable);
        _exit(listener < 0 ? 0
                           : HAS_LISTENER | (killable ? HAS_KILLABLE : 0) |
                                 (channel_wake_in_step(listener) ? HAS_SYNC_WAKE : 0));
    }
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

static bool can_borrow_descriptors(void) {
    AUTO_FD int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
    AUTO_FD int copy = self < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, self, self, 0);
    return copy >= 0;
}

static void print(bool present, const char *feature, const char *without) {
    printf("  %-7s %s%s%s\n", present ? "yes" : "no", feature, present ? "" : ": ", present ? "" : without);
}

void features_print(void) {
    struct utsname system = {0};
    uname(&system);
    int abi = landlock_abi();
    int listener = try_listener();
    printf("Linux %s on %s, Landlock ABI %d\n", system.release, system.machine, abi);
    print(abi > 0, "Landlock", "permwrap will not start; add landlock to the lsm= boot option");
    print(listener & HAS_LISTENER, "a seccomp listener",
          "only --engine preload will start, and it holds less");
    print(listener & HAS_KILLABLE, "uninterrupted calls",
          "the supervisor recognises a repeated call instead");
    print(listener & HAS_SYNC_WAKE, "wake-ups on the same CPU", "file calls are slower");
    print(abi >= LANDLOCK_ABI_SCOPES, "Landlock for signals", "the supervisor judges every signal instead");
    print(abi >= LANDLOCK_ABI_UNIX, "Landlock for Unix sockets",
          "the supervisor makes those connections instead");
    print(can_borrow_descriptors(), "pidfd_getfd", "the supervisor swaps in sockets of its own instead");
}
