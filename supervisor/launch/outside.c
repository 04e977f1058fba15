#include "supervisor/launch/outside.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "supervisor/kernel/clock.h"
#include "supervisor/launch/environment.h"
#include "supervisor/launch/launch.h"
#include "supervisor/masks/output.h"

/* sudo passes SIGTERM on to what it started, but cannot pass on SIGKILL. */
enum { GRACE_MS = 1000 };

/* With nobody looking, a program that was planted along PATH since the approval must not come along. */
static void drop_open_folders(const struct run_plan *plan, struct environment *environment) {
    const struct judge judge = {
        .policy = plan->policy, .lookups = &DISK_LOOKUPS, .arena = environment->arena};
    const char *path = getenv("PATH");
    const char *safe = path ? outside_safe_path(&judge, path) : NULL;
    if (safe && strcmp(safe, path) != 0) {
        report(
            "under a lasting approval, PATH outside the sandbox lacks the folders that commands can write");
        environment_set(environment, "PATH", safe);
    }
}

static _Noreturn void become_command(const struct outside_command *command, const char *const *environment,
                                     bool without_input) {
    int nothing = without_input ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
    }
    execvpe(command->file, as_mutable(command->argv), as_mutable(environment));
    _exit(launch_report_exec(command->argv[0], errno));
}

/* Passes signals on until the command ends, which gives true, or until a time that is not 0. */
static bool await_end(pid_t command, long until_ms, int *ret_status) {
    const sigset_t watched = signals_watched();
    while (waitpid(command, ret_status, WNOHANG) == 0) {
        long left = until_ms - now_ms();
        if (until_ms && left <= 0) {
            return false;
        }
        const struct timespec limit = {left / 1000, left % 1000 * 1000000};
        siginfo_t info;
        if (sigtimedwait(&watched, &info, until_ms ? &limit : NULL) > 0 && info.si_pid != getpid() &&
            signals_is_for_command(info.si_signo, info.si_code)) {
            kill(command, info.si_signo);
        }
    }
    return true;
}

static int await_status(pid_t command, long timeout_ms) {
    int status = 0;
    if (await_end(command, timeout_ms ? now_ms() + timeout_ms : 0, &status)) {
        return status;
    }
    report("the command timed out after %g seconds", (double)timeout_ms / 1000);
    /* An agent gives each command a process group, which then holds what the command has started. */
    kill(getpgrp() == getpid() ? 0 : command, SIGTERM);
    if (!await_end(command, now_ms() + GRACE_MS, &status)) {
        kill(command, SIGKILL);
    }
    return W_EXITCODE(STATUS_TIMED_OUT, 0);
}

int outside_run(const struct run_plan *plan, struct arena *arena, const struct run_request *request,
                const struct gate_result *passed) {
    const struct outside_command *command = &passed->outside;
    struct environment environment = environment_inherit(arena, plan->policy);
    if (passed->was_approved_earlier) {
        drop_open_folders(plan, &environment);
    }
    struct signal_state signals;
    signals_hold(&signals);
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid < 0) {
        report("cannot start a process: %s", strerror(errno));
        return STATUS_FAILURE;
    }
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0 || getppid() != parent) {
            _exit(STATUS_FAILURE);
        }
        const struct audit_record record = {.event = EVENT_EXEC,
                                            .pid = getpid(),
                                            .ppid = parent,
                                            .cwd = plan->places->cwd,
                                            .argv = command->argv,
                                            .value = command->file};
        if (audit_write(plan->audit, &record) < 0) {
            _exit(STATUS_FAILURE);
        }
        masked_output_enter();
        signals_restore(&signals);
        become_command(command, environment.entries, request->without_input);
    }
    inherited_close(&plan->inherited);
    int status = await_status(pid, request->timeout_ms);
    audit_write(plan->audit,
                &(struct audit_record){.event = EVENT_EXIT, .status = signals_exit_status(status)});
    masked_output_finish(true);
    masked_output_collect();
    signals_end_like(status);
}
