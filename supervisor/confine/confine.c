#include "supervisor/confine/confine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "policy/base/file.h"
#include "policy/decide/judge/judge.h"
#include "supervisor/confine/arrange.h"
#include "supervisor/confine/starter.h"
#include "supervisor/kernel/clock.h"
#include "supervisor/launch/signals.h"
#include "supervisor/launch/stand_in.h"
#include "supervisor/prompt/pause.h"
#include "supervisor/session/variables.h"

enum { STARTER_END_MS = 20, LOOK_EVERY_US = 500 };

/* A command may have put a program of the agent's name into one of the project's folders on PATH. */
static const char *find_agent(struct arena *arena, const struct confinement *confinement) {
    const struct places *places = confinement->places;
    const char *name = confinement->argv[0];
    if (strchr(name, '/')) {
        return access(name, F_OK) == 0 ? name : NULL;
    }
    const char *found = path_find_program(arena, places->cwd, name);
    if (!found || !confinement->agent ||
        (!path_below(found, places->project) && !path_below(path_resolve(arena, found), places->project))) {
        return found;
    }
    return DISK_LOOKUPS.find_program(arena, name, places->project);
}

int confine_prepare(struct confinement *confinement, struct arena *arena, struct error *error) {
    const char *name = confinement->argv[0];
    if (confinement->options->engine == ENGINE_PRELOAD) {
        return error_set(error, -EINVAL,
                         "--engine preload cannot confine an agent; use `permwrap setup` and "
                         "`permwrap session --unconfined`");
    }
    const struct agent *agent = confinement->agent = agent_named(path_basename(name));
    confinement->program = find_agent(arena, confinement);
    if (!confinement->program) {
        return error_set(error, -ENOENT, "cannot run %s: %s", name,
                         strchr(name, '/') ? strerror(ENOENT)
                         : agent           ? "it is not on PATH outside the project"
                                           : "command not found");
    }
    confinement->installation =
        installation_of(arena, confinement->places, agent ? profile_of(agent) : NULL, confinement->program);
    if (agent) {
        return arrange_launch(confinement, arena, error);
    }
    const char **variables = arena_alloc(arena, 2 * sizeof *variables);
    variables[0] = arena_printf(arena, "SHELL=%s", session_shell_path(arena, confinement->places));
    confinement->variables = variables;
    return 0;
}

int confine_start(const struct confinement *confinement, int private_fd, struct confined_agent *ret_agent,
                  struct error *error) {
    int ends[2];
    sigset_t mask;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    stand_in_hold_signals();
    signal(SIGCHLD, SIG_DFL);
    /* If the starter dies, what it has started must still be found. */
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    const struct screen screen = screen_save();
    pid_t starter = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    if (starter < 0) {
        return error_set(error, -EAGAIN, "cannot start a process: %m");
    }
    if (starter == 0) {
        close(private_fd);
        close(ends[0]);
        starter_serve(confinement, ends[1], &mask, &screen);
    }
    close(ends[1]);
    *ret_agent = (struct confined_agent){starter, ends[0], screen};
    return 0;
}

int confine_wait(const struct confined_agent *agent) {
    int status = stand_in_wait(agent->control);
    if (status >= 0) {
        return signals_exit_status(status);
    }
    pause_kill_descendants();
    report("the process that starts the agent's commands has died, so the agent was ended");
    return STATUS_FAILURE;
}

void confine_end(struct confined_agent *agent, int status) {
    close_fd(&agent->control);
    if (status >= STATUS_FAILURE) {
        screen_restore(&agent->screen, false);
    }
    /* In a container there may be no init process to reap it. It stays if the agent has left something. */
    for (long until = now_ms() + STARTER_END_MS; now_ms() < until;) {
        pid_t ended = waitpid(-1, NULL, WNOHANG);
        if (ended < 0) {
            break;
        }
        usleep(ended ? 0 : LOOK_EVERY_US);
    }
}
