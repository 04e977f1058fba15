/*
 * A run is three processes:
 * - The front is the one that the user or agent started. To its parent it looks like the command: it takes
 *   the command's signals and ends with the command's status.
 * - The supervisor is forked from the front. It serves the trapped calls, and stays for as long as any
 *   process of the run does. That may be after the front has ended, which is why they are two.
 * - The command is the supervisor's child, and the only one of the three that is confined.
 */
#pragma once

#include <sys/resource.h>

#include "supervisor/launch/signals.h"
#include "supervisor/monitor/authorize/plan.h"

enum { STATUS_TIMED_OUT = 124 };

struct launch {
    struct run_plan plan;
    struct arena *arena;
    const char *program; /* a file, or a name to look up on PATH */
    const char *const *argv;
    const char *const *environment;
    const char *socket_path; /* for the preload engine */
    int landlock_abi;
    bool may_ask;
    bool has_stand_in;   /* a session has started the front, on behalf of another process */
    bool is_search_tool; /* a grep or ripgrep that a confined agent has started itself */
    bool is_sure_to_write;
    long timeout_ms;
    struct signal_state signals;
};

/* The resource limits that the supervisor raises for itself, as they were before. The command gets these. */
struct launch_limits {
    struct rlimit descriptors;
    struct rlimit file_size;
};

/* The supervisor's one message to the front. In the other direction go the numbers of signals to forward. */
struct launch_result {
    int wait_status;
    bool supervisor_stays; /* to serve background jobs */
};

/* In the front: starts the supervisor, and ends as the command does. Returns only if it cannot start. */
int launch_front(struct launch *launch);
/* In the supervisor. `front` is a SOCK_SEQPACKET connection. */
_Noreturn void launch_supervise(const struct launch *launch, int front);
/* Starts the monitor and then the confined command. Returns its pid, or minus the status to exit with. */
pid_t launch_command(const struct launch *launch, const struct launch_limits *limits);
/* Says why a program could not be run, and returns the exit status for that. */
int launch_report_exec(const char *program, int error);
