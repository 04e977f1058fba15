/* Starts the command. It confines itself before its exec, which is the first call that the monitor serves. */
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
#include "supervisor/masks/output.h"
#include "supervisor/monitor/monitor.h"

/* execvpe may copy argv onto the stack. */
enum { STACK_SIZE = 16 << 20 };

enum stage { STAGE_LANDLOCK, STAGE_FILTER, STAGE_EXEC };

/*
 * Until its exec, the child shares memory and descriptors with the supervisor, much as in posix_spawn. So it
 * hands over its seccomp listener, or the reason why it failed, by writing here. It could not send the
 * listener over a socket, because by then its filter traps sendmsg and nobody is listening yet.
 */
struct spawn {
    const struct launch *launch;
    struct launch_limits limits;
    struct channel channel;
    struct landlock landlock;
    pid_t supervisor;
    sem_t listening;
    _Atomic int listener;
    _Atomic bool killable;
    enum stage stage; /* the step that `error` is about */
    int error;
};

static void *serve(void *argument) {
    struct spawn *spawn = argument;
    if (!spawn->launch->socket_path) {
        while (sem_wait(&spawn->listening) < 0) {
        }
        spawn->channel = channel_seccomp(spawn->listener, spawn->killable);
    }
    monitor_serve(spawn->channel);
    return NULL;
}

static int become_command(void *argument) {
    struct spawn *spawn = argument;
    const struct launch *launch = spawn->launch;
    bool killable = false;
    /* Until its exec this process holds the listener too, so it would wait for a dead supervisor for ever. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0 || getppid() != spawn->supervisor) {
        return 1;
    }
    masked_output_enter();
    int result = landlock_enter(&spawn->landlock);
    if (result == 0) {
        spawn->stage = STAGE_FILTER;
        result = filter_install(launch->plan.variant, &killable);
    }
    if (result >= 0) {
        spawn->stage = STAGE_EXEC;
        spawn->killable = killable;
        spawn->listener = result;
        sem_post(&spawn->listening);
        setrlimit(RLIMIT_NOFILE, &spawn->limits.descriptors);
        setrlimit(RLIMIT_FSIZE, &spawn->limits.file_size);
        signals_restore(&launch->signals);
        do {
            execvpe(launch->program, as_mutable(launch->argv), as_mutable(launch->environment));
        } while (errno == EINTR);
        result = -errno;
    }
    spawn->error = -result;
    return 1;
}

/* Returns once the child has run its exec or has ended: its pid, or -1 with errno set. */
static pid_t start_child(struct spawn *spawn) {
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED) {
        return -1;
    }
    return __clone(become_command, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, spawn);
}

int launch_report_exec(const char *program, int error) {
    report("%s: %s", program,
           error == ENOENT && !strchr(program, '/') ? "command not found" : strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_REFUSED;
}

static int report_failure(const struct spawn *spawn) {
    if (spawn->stage == STAGE_EXEC) {
        return launch_report_exec(spawn->launch->argv[0], spawn->error);
    }
    if (spawn->stage == STAGE_LANDLOCK) {
        report("cannot enter a Landlock domain: %s",
               spawn->error == E2BIG ? "too many sandboxes are nested" : strerror(spawn->error));
    } else if (spawn->launch->socket_path) {
        report("cannot install a seccomp filter: %s", strerror(spawn->error));
    } else {
        report(
            "this host gives no seccomp listener (%s); `--engine preload` works without one, but holds less",
            spawn->error == EBUSY ? "another program has taken it" : strerror(spawn->error));
    }
    return STATUS_FAILURE;
}

static int prepare(struct spawn *spawn) {
    const struct launch *launch = spawn->launch;
    int result = launch->socket_path ? channel_shim(launch->socket_path, &spawn->channel) : 0;
    if (result < 0) {
        report("cannot listen at %s: %s", launch->socket_path, strerror(-result));
        return result;
    }
    sem_init(&spawn->listening, 0, 0);
    result = thread_start_detached(serve, spawn);
    if (result == 0) {
        result = landlock_rules_build(&spawn->landlock, launch->arena, &launch->plan, launch->landlock_abi,
                                      launch->may_ask);
    }
    if (result < 0) {
        report("cannot set up the sandbox: %s", strerror(-result));
    } else if (launch->socket_path) {
        landlock_grant(&spawn->landlock, launch->socket_path, FS_RESOLVE_UNIX);
    }
    return result;
}

pid_t launch_command(const struct launch *launch, const struct launch_limits *limits) {
    struct spawn *spawn = arena_alloc(launch->arena, sizeof *spawn);
    spawn->launch = launch;
    spawn->limits = *limits;
    spawn->supervisor = getpid();
    if (prepare(spawn) < 0) {
        return -STATUS_FAILURE;
    }
    pid_t pid = start_child(spawn);
    if (pid < 0) {
        report("cannot start a process: %s", strerror(errno));
        return -STATUS_FAILURE;
    }
    close_fd(&spawn->landlock.fd);
    if (spawn->error) {
        waitpid(pid, NULL, 0);
        return -report_failure(spawn);
    }
    return pid;
}
