/* The supervisor's first thread: it reaps the run's processes, delivers signals and enforces the timeout. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/discover/git/tracker.h"
#include "policy/knowledge/searchers.h"
#include "supervisor/journal/write/journal.h"
#include "supervisor/kernel/apart.h"
#include "supervisor/kernel/clock.h"
#include "supervisor/kernel/process.h"
#include "supervisor/launch/launch.h"
#include "supervisor/monitor/monitor.h"
#include "supervisor/monitor/sockets/network.h"

enum { DUPLICATE_MS = 100, PROMPT_POLL_MS = 50 };

struct supervisor {
    const struct launch *launch;
    int front;
    pid_t front_pid;
    int signals;
    pid_t command; /* 0 once it has ended */
    long started_ms;
    bool timed_out;
    bool front_stopped;
    int screen;             /* the real stderr, while messages are held back; or 0 */
    long received_ms[NSIG]; /* when each signal last reached this process too */
};

/*
 * An editor suspends itself by sending SIGTSTP to its process group. A confined process cannot signal the
 * front, which is the process that the user's shell watches, so stop and continue the front from here.
 */
static void stop_front_like(struct supervisor *supervisor, int wait_status) {
    bool stops = WIFSTOPPED(wait_status) && WSTOPSIG(wait_status) == SIGTSTP;
    if ((stops || supervisor->front_stopped) && getppid() == supervisor->front_pid) {
        kill(supervisor->front_pid, stops ? SIGTSTP : SIGCONT);
    }
    supervisor->front_stopped = stops;
}

/* A line on the terminal would tear the screen that an agent draws, so it waits until the agent has ended. */
static void hold_messages(struct supervisor *supervisor) {
    const struct agent_link *agent = supervisor->launch->plan.agent;
    bool draws = agent && agent->installation->profile && isatty(STDERR_FILENO);
    AUTO_FD int held = draws ? memfd_create("messages", MFD_CLOEXEC) : -1;
    int screen = held < 0 ? -1 : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (screen > 0 && dup2(held, STDERR_FILENO) >= 0) {
        supervisor->screen = screen;
    }
}

static void release_messages(struct supervisor *supervisor) {
    if (supervisor->screen) {
        lseek(STDERR_FILENO, 0, SEEK_SET);
        file_copy(STDERR_FILENO, supervisor->screen);
        dup2(supervisor->screen, STDERR_FILENO);
        close(supervisor->screen);
    }
}

/* When no process of the run is left. */
static void close_down(const struct launch *launch) {
    monitor_settle_drafts(-1); /* those of background jobs */
    if (launch->plan.journal) {
        journal_close(launch->plan.journal, 0);
    }
    if (launch->socket_path) {
        unlink(launch->socket_path);
    }
    network_stop_helpers(&launch->plan);
}

static void end_command(struct supervisor *supervisor, int wait_status, bool stays) {
    const struct run_plan *plan = &supervisor->launch->plan;
    supervisor->command = 0;
    wait_status = supervisor->timed_out ? W_EXITCODE(STATUS_TIMED_OUT, 0) : wait_status;
    int status = signals_exit_status(wait_status);
    if (status > SIGNAL_STATUS) {
        prompter_shut_down(plan->prompter);
    }
    release_messages(supervisor);
    monitor_settle_drafts(supervisor->front);
    if (plan->notices->has_lost_work && status == 0 && !plan->agent) {
        status = EXIT_FAILURE;
        wait_status = W_EXITCODE(status, 0);
    }
    /* Gemini CLI and Pi would throw away all that was found. */
    if (supervisor->launch->is_search_tool && status == SEARCHER_TROUBLE && plan->notices->has_skipped_file) {
        wait_status = status = 0;
    }
    prompter_leave_terminal(plan->prompter);
    monitor_await_handovers();
    if (plan->journal && stays) {
        journal_settle(plan->journal);
    }
    if (status != 0) {
        notices_command_failed(plan->notices);
    }
    audit_write(plan->audit, &(struct audit_record){.event = EVENT_EXIT, .status = status});
    if (stays) {
        setpgid(0, 0);
    } else {
        close_down(supervisor->launch);
    }
    /* Whoever started permwrap must not wait on this process's account, for background jobs or for its exit.
     */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        inherited_silence(fd);
    }
    struct launch_result result;
    memset(&result, 0, sizeof result);
    result.wait_status = wait_status;
    result.supervisor_stays = stays;
    send(supervisor->front, &result, sizeof result, MSG_NOSIGNAL);
    if (!stays) {
        _exit(0);
    }
    close_fd(&supervisor->front);
}

/* Returns whether any process of the run is left. */
static bool reap_children(struct supervisor *supervisor) {
    bool ended = false;
    int command_status = 0;
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
        if (pid != supervisor->command) {
            apart_note_status(pid, status);
            continue;
        }
        stop_front_like(supervisor, status);
        if (WIFEXITED(status) || WIFSIGNALED(status)) {
            ended = true;
            command_status = status;
        }
    }
    if (ended) {
        end_command(supervisor, command_status, pid == 0);
    }
    return pid == 0;
}

static void note_signals(struct supervisor *supervisor) {
    for (struct signalfd_siginfo info; read(supervisor->signals, &info, sizeof info) == sizeof info;) {
        supervisor->received_ms[info.ssi_signo] = now_ms();
    }
}

static void deliver_forwarded_signal(struct supervisor *supervisor) {
    int number = 0;
    if (recv(supervisor->front, &number, sizeof number, 0) != sizeof number || number <= 0 ||
        number >= NSIG) {
        close_fd(&supervisor->front);
        number = SIGKILL; /* the front stands for the command, and it has been killed */
    }
    /* What was sent to the whole process group has reached the command already. */
    bool is_duplicate = supervisor->received_ms[number] &&
                        now_ms() - supervisor->received_ms[number] < DUPLICATE_MS &&
                        getpgid(supervisor->command) == getpgrp();
    /* Behind a stand-in such a signal is forwarded twice: by the front, which got it too, and by that. */
    if (!supervisor->launch->has_stand_in) {
        supervisor->received_ms[number] = 0;
    }
    if (supervisor->command && !is_duplicate) {
        kill(supervisor->command, number);
    }
}

static void time_out(struct supervisor *supervisor) {
    supervisor->timed_out = true;
    report("the command timed out after %g seconds", (double)supervisor->launch->timeout_ms / 1000);
    /* Orphans come to this process, so go on until a round finds nobody. */
    for (size_t killed = 1, round = 0; killed && round < 100; round++) {
        struct arena arena = {0};
        pid_t *pids = NULL;
        killed = 0;
        for (size_t i = 0, count = process_list(&arena, &pids); i < count; i++) {
            struct process_stat info;
            killed += process_in_run(pids[i]) && process_stat(pids[i], &info) == 0 && info.state != 'Z' &&
                      kill(pids[i], SIGKILL) == 0;
        }
        arena_free(&arena);
    }
}

/* Time spent in prompts does not count. Returns the milliseconds until the next check, or -1 for never. */
static int enforce_timeout(struct supervisor *supervisor) {
    const struct launch *launch = supervisor->launch;
    if (!launch->timeout_ms || !supervisor->command || supervisor->timed_out) {
        return -1;
    }
    long left =
        launch->timeout_ms - (now_ms() - supervisor->started_ms - prompter_waited_ms(launch->plan.prompter));
    if (left <= 0) {
        time_out(supervisor);
        return -1;
    }
    return left < PROMPT_POLL_MS ? PROMPT_POLL_MS : left > INT_MAX ? INT_MAX : (int)left;
}

/* Raises a soft limit to the hard one, and returns what it was. */
static struct rlimit raise_limit(int resource) {
    struct rlimit original = {RLIM_INFINITY, RLIM_INFINITY};
    if (getrlimit((unsigned)resource, &original) == 0 && original.rlim_cur != original.rlim_max) {
        setrlimit((unsigned)resource, &(struct rlimit){original.rlim_max, original.rlim_max});
    }
    return original;
}

static pid_t start(struct supervisor *supervisor) {
    const struct launch *launch = supervisor->launch;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* The monitor opens and truncates files for every process of the run, from the command's exec on. */
    const struct launch_limits limits = {raise_limit(RLIMIT_NOFILE), raise_limit(RLIMIT_FSIZE)};
    /* Under the project's name, commands could signal the agent. */
    prctl(PR_SET_NAME, launch->plan.agent ? "permwrap-agent" : launch->plan.family, 0, 0, 0);
    /* Adopt the run's orphans: under Yama, only an ancestor may read a process's memory. */
    int result = prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0 ? -errno : monitor_init(&launch->plan);
    const sigset_t watched = signals_watched();
    if (result < 0 || (supervisor->signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK)) < 0) {
        report("cannot start the supervisor: %s", strerror(result < 0 ? -result : errno));
        return -STATUS_FAILURE;
    }
    supervisor->started_ms = now_ms() - prompter_waited_ms(launch->plan.prompter);
    return launch_command(launch, &limits);
}

_Noreturn void launch_supervise(const struct launch *launch, int front) {
    static struct supervisor supervisor; /* workers use it until the process is gone */
    supervisor.launch = launch;
    supervisor.front = front;
    supervisor.front_pid = getppid();
    pid_t command = start(&supervisor);
    if (command < 0) {
        end_command(&supervisor, W_EXITCODE(-command, 0), false);
    }
    supervisor.command = command;
    inherited_close(&launch->plan.inherited);
    hold_messages(&supervisor);
    /* The first write would have to wait for this, and the shell is still starting. */
    if (launch->is_sure_to_write) {
        git_tracker_survey(policy_git(launch->plan.policy), launch->plan.places->project);
    }
    while (reap_children(&supervisor)) {
        struct pollfd sources[] = {{.fd = supervisor.signals, .events = POLLIN},
                                   {.fd = supervisor.front, .events = POLLIN}};
        poll(sources, COUNT(sources), enforce_timeout(&supervisor));
        note_signals(&supervisor);
        if (sources[1].revents) {
            deliver_forwarded_signal(&supervisor);
        }
    }
    close_down(launch);
    _exit(0);
}
