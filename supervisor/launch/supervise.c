/* The supervisor's first thread: it collects the run's processes and keeps the command's clock. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/clock.h"
#include "supervisor/kernel/process.h"
#include "supervisor/launch/launch.h"
#include "supervisor/monitor/monitor.h"

enum { STATUS_TIMED_OUT = 124, ECHO_MS = 100, PROMPT_POLL_MS = 50 };

struct supervisor {
    const struct launch *launch;
    int front;
    pid_t front_pid;
    int signals;
    pid_t command; /* 0 once it has ended */
    long started_ms;
    bool timed_out;
    bool front_stopped;
    long heard_ms[NSIG]; /* when each signal last reached this process too */
};

/* An editor suspends itself by signalling its process group, but its signals do not reach the front. */
static void stop_front_like(struct supervisor *supervisor, int wait_status) {
    bool stops = WIFSTOPPED(wait_status) && WSTOPSIG(wait_status) == SIGTSTP;
    if ((stops || supervisor->front_stopped) && getppid() == supervisor->front_pid) {
        kill(supervisor->front_pid, stops ? SIGTSTP : SIGCONT);
    }
    supervisor->front_stopped = stops;
}

static void end_command(struct supervisor *supervisor, int wait_status, bool stays) {
    const struct run_plan *plan = &supervisor->launch->plan;
    supervisor->command = 0;
    wait_status = supervisor->timed_out ? W_EXITCODE(STATUS_TIMED_OUT, 0) : wait_status;
    int status = WIFSIGNALED(wait_status) ? SIGNAL_STATUS + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    prompter_leave_terminal(plan->prompter);
    if (status > SIGNAL_STATUS) {
        prompter_shut_down(plan->prompter);
    }
    monitor_await_handovers();
    if (status != 0) {
        notices_command_failed(plan->notices);
    }
    audit_write(plan->audit, &(struct audit_record){.event = EVENT_EXIT, .status = status});
    if (stays) {
        /* Background jobs go on, and whoever started permwrap must not wait for them on its account. */
        setpgid(0, 0);
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
            inherited_silence(fd);
        }
    }
    struct launch_ending ending;
    memset(&ending, 0, sizeof ending);
    ending.wait_status = wait_status;
    ending.supervisor_stays = stays;
    send(supervisor->front, &ending, sizeof ending, MSG_NOSIGNAL);
    close_fd(&supervisor->front);
}

/* Returns whether any process of the run is left. */
static bool collect(struct supervisor *supervisor) {
    bool ended = false;
    int command_status = 0;
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
        if (pid != supervisor->command) {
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

static void hear_signals(struct supervisor *supervisor) {
    for (struct signalfd_siginfo info; read(supervisor->signals, &info, sizeof info) == sizeof info;) {
        supervisor->heard_ms[info.ssi_signo] = now_ms();
    }
}

static void hear_front(struct supervisor *supervisor) {
    int number = 0;
    if (recv(supervisor->front, &number, sizeof number, 0) != sizeof number || number <= 0 ||
        number >= NSIG) {
        close_fd(&supervisor->front);
        number = SIGKILL; /* the front stands for the command, and it has been killed */
    }
    /* What was sent to the whole process group has reached the command already. */
    bool is_echo = supervisor->heard_ms[number] && now_ms() - supervisor->heard_ms[number] < ECHO_MS &&
                   getpgid(supervisor->command) == getpgrp();
    supervisor->heard_ms[number] = 0;
    if (supervisor->command && !is_echo) {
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

/* Returns how long to wait before looking at the clock again, or -1. */
static int keep_clock(struct supervisor *supervisor) {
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

static void raise_limit(int resource) {
    struct rlimit limit;
    if (getrlimit((unsigned)resource, &limit) == 0 && limit.rlim_cur != limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit((unsigned)resource, &limit);
    }
}

static pid_t start(struct supervisor *supervisor) {
    const struct launch *launch = supervisor->launch;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, launch->plan.family, 0, 0, 0);
    /* Where Yama allows only ancestors to read a process, orphans must stay descendants. */
    int result = prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0 ? -errno : monitor_init(&launch->plan);
    const sigset_t watched = signals_watched();
    if (result < 0 || (supervisor->signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK)) < 0) {
        report("cannot start the supervisor: %s", strerror(result < 0 ? -result : errno));
        return -STATUS_FAILURE;
    }
    supervisor->started_ms = now_ms() - prompter_waited_ms(launch->plan.prompter);
    return launch_command(launch);
}

_Noreturn void launch_supervise(const struct launch *launch, int front) {
    static struct supervisor supervisor; /* workers use it until the process is gone */
    supervisor.launch = launch;
    supervisor.front = front;
    supervisor.front_pid = getppid();
    pid_t command = start(&supervisor);
    if (command < 0) {
        end_command(&supervisor, W_EXITCODE(-command, 0), false);
    } else {
        supervisor.command = command;
        inherited_close(&launch->plan.inherited);
        raise_limit(RLIMIT_NOFILE);
        raise_limit(RLIMIT_FSIZE);
    }
    while (command > 0 && collect(&supervisor)) {
        struct pollfd sources[] = {{.fd = supervisor.signals, .events = POLLIN},
                                   {.fd = supervisor.front, .events = POLLIN}};
        poll(sources, COUNT(sources), keep_clock(&supervisor));
        hear_signals(&supervisor);
        if (sources[1].revents) {
            hear_front(&supervisor);
        }
    }
    if (launch->socket_path) {
        unlink(launch->socket_path);
    }
    _exit(0);
}
