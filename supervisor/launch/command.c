/* Starts the command: confined first, and with the broker already waiting for its exec. */
#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/file.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/kernel/process.h"
#include "supervisor/kernel/thread.h"
#include "supervisor/launch/landlock_rules.h"
#include "supervisor/launch/launch.h"
#include "supervisor/monitor/monitor.h"

/* execvpe may copy argv onto the stack. */
enum { STACK_SIZE = 16 << 20 };

enum stage { STAGE_LANDLOCK, STAGE_FILTER, STAGE_EXEC };

/* Until its exec, the child shares memory and descriptors with the supervisor, so nothing has to be sent. */
struct birth {
    const struct launch *launch;
    struct channel channel;
    struct landlock landlock;
    pid_t supervisor;
    sem_t listening;
    _Atomic int listener;
    _Atomic bool killable;
    enum stage stage;
    int error;
};

pid_t launch_clone(int (*run)(void *), int flags, void *argument) {
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    return stack == MAP_FAILED ? -1 : __clone(run, stack + STACK_SIZE, flags | SIGCHLD, argument);
}

static void *serve(void *argument) {
    struct birth *birth = argument;
    if (!birth->launch->socket_path) {
        while (sem_wait(&birth->listening) < 0) {
        }
        birth->channel = channel_seccomp(birth->listener, birth->killable);
    }
    monitor_serve(birth->channel);
    return NULL;
}

static int become_command(void *argument) {
    struct birth *birth = argument;
    const struct launch *launch = birth->launch;
    bool killable = false;
    /* Until its exec this process holds the listener too, so it would wait for a dead supervisor for ever. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0 || getppid() != birth->supervisor) {
        return 1;
    }
    int result = landlock_enter(&birth->landlock);
    if (result == 0) {
        birth->stage = STAGE_FILTER;
        result = filter_install(launch->plan.variant, &killable);
    }
    if (result >= 0) {
        birth->stage = STAGE_EXEC;
        birth->killable = killable;
        birth->listener = result;
        sem_post(&birth->listening);
        signals_restore(&launch->signals);
        do {
            execvpe(launch->program, as_mutable(launch->argv), as_mutable(launch->environment));
        } while (errno == EINTR);
        result = -errno;
    }
    birth->error = -result;
    return 1;
}

int launch_report_exec(const char *program, int error) {
    report("%s: %s", program,
           error == ENOENT && !strchr(program, '/') ? "command not found" : strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_REFUSED;
}

static int report_failure(const struct birth *birth) {
    if (birth->stage == STAGE_EXEC) {
        return launch_report_exec(birth->launch->argv[0], birth->error);
    }
    if (birth->stage == STAGE_LANDLOCK) {
        report("cannot enter a Landlock domain: %s",
               birth->error == E2BIG ? "too many sandboxes are nested" : strerror(birth->error));
    } else if (birth->launch->socket_path) {
        report("cannot install a seccomp filter: %s", strerror(birth->error));
    } else {
        report(
            "this host gives no seccomp listener (%s); `--engine preload` works without one, but holds less",
            birth->error == EBUSY ? "another program has taken it" : strerror(birth->error));
    }
    return STATUS_FAILURE;
}

static int prepare(struct birth *birth) {
    const struct launch *launch = birth->launch;
    int result = launch->socket_path ? channel_shim(launch->socket_path, &birth->channel) : 0;
    if (result < 0) {
        report("cannot listen at %s: %s", launch->socket_path, strerror(-result));
        return result;
    }
    sem_init(&birth->listening, 0, 0);
    result = thread_start_detached(serve, birth);
    if (result == 0) {
        result = fence_build(&birth->landlock, launch->arena, &launch->plan, launch->landlock_abi,
                             launch->may_ask);
    }
    if (result < 0) {
        report("cannot set up the sandbox: %s", strerror(-result));
    } else if (launch->socket_path) {
        landlock_grant(&birth->landlock, launch->socket_path, FS_RESOLVE_UNIX);
    }
    return result;
}

pid_t launch_command(const struct launch *launch) {
    struct birth *birth = arena_alloc(launch->arena, sizeof *birth);
    birth->launch = launch;
    birth->supervisor = getpid();
    if (prepare(birth) < 0) {
        return -STATUS_FAILURE;
    }
    pid_t pid = launch_clone(become_command, CLONE_VM | CLONE_VFORK | CLONE_FILES, birth);
    if (pid < 0) {
        report("cannot start a process: %s", strerror(errno));
        return -STATUS_FAILURE;
    }
    close_fd(&birth->landlock.fd);
    if (birth->error) {
        waitpid(pid, NULL, 0);
        return -report_failure(birth);
    }
    return pid;
}
