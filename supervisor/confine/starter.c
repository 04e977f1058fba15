#include "supervisor/confine/starter.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "policy/base/file.h"
#include "supervisor/confine/agent_run.h"
#include "supervisor/confine/handed_run.h"
#include "supervisor/kernel/inherited.h"
#include "supervisor/launch/signals.h"
#include "supervisor/prompt/pause.h"
#include "supervisor/prompt/tool_grants.h"

enum { SOURCE_SIGNALS, SOURCE_MONITOR, FIRST_RUN };

struct starter {
    const struct confinement *confinement;
    const struct screen *screen;
    int agent_ports;
    pid_t agent; /* the front of its run, or 0 once that has ended */
    /* From FIRST_RUN on, each run's control socket, and its front. */
    struct pollfd *sources;
    pid_t *fronts;
    size_t count;
};

static void watch(struct starter *starter, int fd, pid_t front) {
    size_t index = starter->count++;
    starter->sources = must_realloc(starter->sources, starter->count * sizeof *starter->sources);
    starter->fronts = must_realloc(starter->fronts, starter->count * sizeof *starter->fronts);
    starter->sources[index] = (struct pollfd){.fd = fd, .events = POLLIN};
    starter->fronts[index] = front;
}

static void forget(struct starter *starter, size_t index) {
    close(starter->sources[index].fd);
    starter->count--;
    starter->sources[index] = starter->sources[starter->count];
    starter->fronts[index] = starter->fronts[starter->count];
}

/* A program that has a session to itself is signalled as a group, which is how agents end a command. */
static void signal_run(pid_t front, int number) {
    if (getsid(front) != front || kill(-front, number) < 0) {
        kill(front, number);
    }
}

static void kill_all(const struct starter *starter) {
    for (size_t i = FIRST_RUN; i < starter->count; i++) {
        if (starter->fronts[i] != starter->agent) {
            signal_run(starter->fronts[i], SIGKILL);
        }
    }
    pause_kill_descendants();
}

static _Noreturn void close_down(const struct starter *starter) {
    kill_all(starter);
    screen_restore(starter->screen, starter->confinement->agent != NULL);
    _exit(STATUS_FAILURE);
}

static void hear_stand_in(struct starter *starter, size_t index) {
    int number = 0;
    pid_t front = starter->fronts[index];
    if (recv(starter->sources[index].fd, &number, sizeof number, MSG_DONTWAIT) == sizeof number) {
        signal_run(front, number);
    } else if (front == starter->agent) {
        close_down(starter);
    } else {
        signal_run(front, SIGKILL);
        forget(starter, index);
    }
}

static void tell_stand_in(struct starter *starter, pid_t front, int status) {
    /* A pause for a prompt stops and continues each process by itself. */
    if (WIFSTOPPED(status) && WSTOPSIG(status) != SIGTSTP) {
        return;
    }
    /* The agent had no chance to end what it started, and a part of it may still be drawing. */
    int ending = WIFSTOPPED(status) ? 0 : signals_exit_status(status);
    if (front == starter->agent && (ending == STATUS_FAILURE || ending == SIGNAL_STATUS + SIGKILL)) {
        kill_all(starter);
    }
    for (size_t i = FIRST_RUN; i < starter->count; i++) {
        if (starter->fronts[i] == front) {
            send(starter->sources[i].fd, &status, sizeof status, MSG_NOSIGNAL | MSG_DONTWAIT);
            if (!WIFSTOPPED(status)) {
                forget(starter, i);
                starter->agent = front == starter->agent ? 0 : starter->agent;
            }
            return;
        }
    }
}

static void reap(struct starter *starter) {
    for (struct signalfd_siginfo info; read(starter->sources[SOURCE_SIGNALS].fd, &info, sizeof info) > 0;) {
    }
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
        tell_stand_in(starter, pid, status);
    }
}

static pid_t fork_run(const struct starter *starter) {
    pid_t pid = fork();
    for (size_t i = 0; pid == 0 && i < starter->count; i++) {
        close(starter->sources[i].fd);
    }
    return pid;
}

static void start_handed(struct starter *starter) {
    pid_t stand_in = 0;
    struct handover_sockets sockets;
    int result = handover_accept(starter->sources[SOURCE_MONITOR].fd, &stand_in, &sockets);
    if (result < 0) {
        if (result == -EPIPE) {
            close_fd(&starter->sources[SOURCE_MONITOR].fd);
        }
        return;
    }
    pid_t front = fork_run(starter);
    if (front == 0) {
        close(sockets.control);
        _exit(handed_run(starter->confinement, stand_in, sockets.setup, starter->agent_ports));
    }
    close(sockets.setup);
    if (front < 0) {
        close(sockets.control);
    } else {
        watch(starter, sockets.control, front);
    }
}

/* The agent gets the session's descriptors, signal mask and job. The starter keeps out of all three. */
static bool start_agent(struct starter *starter, int control, const sigset_t *mask) {
    int ends[2];
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    int signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    starter->agent_ports = epoll_create1(EPOLL_CLOEXEC);
    if (signals < 0 || starter->agent_ports < 0 || tool_grants_share() < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        return false;
    }
    watch(starter, signals, 0);
    watch(starter, ends[0], 0);
    watch(starter, control, 0);
    starter->agent = starter->fronts[FIRST_RUN] = fork_run(starter);
    if (starter->agent == 0) {
        sigprocmask(SIG_SETMASK, mask, NULL);
        _exit(agent_run(starter->confinement, ends[1], starter->agent_ports));
    }
    if (starter->agent < 0) {
        return false;
    }
    close(ends[1]);
    setpgid(0, 0);
    struct arena arena = {0};
    struct inherited inherited;
    inherited_list(&inherited, &arena);
    inherited_close(&inherited);
    arena_free(&arena);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        inherited_silence(fd);
    }
    return true;
}

_Noreturn void starter_serve(const struct confinement *confinement, int control, const sigset_t *mask,
                             const struct screen *screen) {
    struct starter starter = {.confinement = confinement, .screen = screen};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    /* The session may die during a prompt, for which it has stopped this process. */
    prctl(PR_SET_PDEATHSIG, SIGCONT, 0, 0, 0);
    if (!start_agent(&starter, control, mask)) {
        report("cannot start the agent: %s", strerror(errno));
        _exit(STATUS_FAILURE);
    }
    /* What the agent leaves running may go on starting programs. */
    while (starter.count > FIRST_RUN || starter.sources[SOURCE_MONITOR].fd >= 0) {
        if (poll(starter.sources, starter.count, -1) < 0) {
            continue;
        }
        for (size_t i = starter.count; i-- > FIRST_RUN;) {
            if (starter.sources[i].revents) {
                hear_stand_in(&starter, i);
            }
        }
        if (starter.sources[SOURCE_SIGNALS].revents) {
            reap(&starter);
        }
        if (starter.sources[SOURCE_MONITOR].revents) {
            start_handed(&starter);
        }
    }
    _exit(0);
}
