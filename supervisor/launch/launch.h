/*
 * A run is three processes. The front is the one that was started, and stands in for the command. Its child,
 * the supervisor, is the command's parent and stays for as long as any descendant does.
 */
#pragma once

#include "supervisor/launch/signals.h"
#include "supervisor/monitor/authorize/plan.h"

struct launch {
    struct run_plan plan;
    struct arena *arena;
    const char *program; /* a file, or a name to look up on PATH */
    const char *const *argv;
    const char *const *environment;
    const char *socket_path; /* for the preload engine */
    int landlock_abi;
    bool may_ask;
    long timeout_ms;
    struct signal_state signals;
};

/* From the supervisor to the front. The front sends the numbers of signals to pass on. */
struct launch_ending {
    int wait_status;
    bool supervisor_stays;
};

/* In the front: starts the supervisor, and ends as the command does. Returns only if it cannot start. */
int launch_front(struct launch *launch);
/* In the supervisor. `front` is a SOCK_SEQPACKET connection. */
_Noreturn void launch_supervise(const struct launch *launch, int front);
/* Starts the broker and then the confined command. Returns its pid, or minus the status to exit with. */
pid_t launch_command(const struct launch *launch);
/* Says why a program could not be run, and returns the exit status for that. */
int launch_report_exec(const char *program, int error);
/* Starts a child process on a stack of its own. Returns its pid, or -1 with errno set. */
pid_t launch_clone(int (*run)(void *), int flags, void *argument);
