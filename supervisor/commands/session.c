/* `permwrap session -- AGENT`: runs an agent, unconfined, inside a session that lasts as long as it does. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "supervisor/agents/claude.h"
#include "supervisor/agents/status.h"
#include "supervisor/commands/commands.h"
#include "supervisor/context/locate.h"
#include "supervisor/journal/show/summary.h"
#include "supervisor/prompt/terminal.h"
#include "supervisor/session/session.h"
#include "supervisor/session/variables.h"

static const char USAGE[] =
    "Usage: permwrap session [OPTIONS] -- AGENT [ARG...]\n"
    "\n"
    "Runs an agent, itself unconfined, with SHELL set to permwrap-bash. Its commands share approvals, and\n"
    "get the OPTIONS, which are those of `permwrap --help`. Prompts go to --asker, else to a running\n"
    "`permwrap watch`, else to this terminal, where the agent is paused until you answer.\n";

enum { STATUS_SIGNALLED = 128 };

struct launch {
    struct session session;
    struct terminal terminal;
};

static struct reply ask_human(void *context, struct prompt *prompt, const struct deadline *deadline) {
    struct launch *launch = context;
    const struct places *places = launch->session.places;
    struct reply reply = session_ask_parent(&launch->session, prompt, deadline);
    if (reply.kind == REPLY_NOBODY) {
        reply = channel_ask_watch(places, prompt, true, deadline);
    }
    return reply.kind == REPLY_NOBODY ? terminal_ask(&launch->terminal, places, prompt, deadline) : reply;
}

static void export_session(struct arena *arena, const struct session *session,
                           const struct options *options) {
    session_variables_export(session->places, options, session->socket);
    setenv("SHELL", session_shell_path(arena, session->places), 1);
    setenv(CLAUDE_SHELL_VARIABLE, path_join(arena, session->places->lib_dir, CLAUDE_SHELL), 1);
}

/* A session alone is not enough: several agents ignore SHELL, and no agent's file tools go through it. */
static void warn_unless_wrapped(const struct places *places, const char *program) {
    const struct agent *agent = agent_named(path_basename(program));
    struct text detail = {0};
    enum wrapping wrapping = agent ? agent_status(places, agent, &detail) : WRAPPING_WHOLE;
    if (wrapping == WRAPPING_ABSENT) {
        report("warning: %s is not wrapped; run `permwrap setup %s`", agent->title, agent->name);
    } else if (wrapping != WRAPPING_WHOLE) {
        report("warning: %s is %s", agent->title, text_string(&detail));
    }
    text_free(&detail);
}

/* Passes on the signals that a program sent us. Those from the terminal reach the agent by themselves. */
static int await_agent(pid_t agent, const sigset_t *signals) {
    for (;;) {
        siginfo_t info;
        int signal = sigwaitinfo(signals, &info);
        if (signal > 0 && signal != SIGCHLD &&
            (signal == SIGHUP || (info.si_code <= 0 && info.si_pid != agent && info.si_pid != getpid()))) {
            kill(agent, signal);
        }
        int status = 0;
        if (waitpid(agent, &status, WNOHANG | WUNTRACED) != agent) {
            continue;
        }
        if (!WIFSTOPPED(status)) {
            return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
        }
        /* The agent suspended itself, as on Ctrl-Z, so the shell must see the whole job stop. */
        if (WSTOPSIG(status) == SIGTSTP) {
            raise(SIGTSTP);
            kill(agent, SIGCONT);
        }
    }
}

static int run_agent(char **argv, const sigset_t *awaited, const sigset_t *original) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t agent = 0;
    int failure = posix_spawnp(&agent, argv[0], NULL, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    if (failure) {
        report("cannot run %s: %s", argv[0], strerror(failure));
        return failure == ENOENT ? STATUS_NOT_FOUND : STATUS_REFUSED;
    }
    return await_agent(agent, awaited);
}

/* Returns the agent's status, or -errno. */
static int launch_agent(struct arena *arena, const struct options *options, char **argv,
                        struct error *error) {
    /* Each run reads the policy anew. Reading it here tells of a mistake before the agent covers the screen.
     */
    struct policy *policy = NULL;
    if (locate_policy(arena, options, &policy, error) < 0) {
        return -EINVAL;
    }
    const struct places *places = policy_places(policy);
    policy_free(policy);
    warn_unless_wrapped(places, argv[0]);

    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t awaited;
    sigset_t original;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT(handled); i++) {
        sigaddset(&awaited, handled[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &awaited, &original);

    struct launch launch = {.session = {.places = places, .human = {ask_human, &launch}}};
    if (session_open(&launch.session, arena, NULL, error) < 0) {
        return -EIO;
    }
    export_session(arena, &launch.session, options);
    int status = run_agent(argv, &awaited, &original);
    terminal_leave(&launch.terminal);
    session_close(&launch.session);
    summary_report_session(places, launch.session.socket);
    return status;
}

int command_session(int argc, char **argv) {
    struct options options = {0};
    struct arena arena = {0};
    struct error error;
    int first = session_options_parse(&arena, &options, NULL, OPERANDS_END_OPTIONS, argc, argv, &error);
    int status = first < 0 ? first : 0;
    if (status == 0 && options.help) {
        fputs(USAGE, stdout);
    } else if (status == 0) {
        status = first == argc ? error_set(&error, -EINVAL, "session needs an agent to run; see --help")
                               : launch_agent(&arena, &options, argv + first, &error);
    }
    arena_free(&arena);
    return status < 0 ? exit_status(status, &error) : status;
}
