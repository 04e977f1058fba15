/* `permwrap AGENT` and `permwrap session -- PROGRAM`: runs an agent in a session that lasts as long as it
 * does. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/path.h"
#include "supervisor/agents/claude.h"
#include "supervisor/agents/plan.h"
#include "supervisor/agents/status.h"
#include "supervisor/commands/commands.h"
#include "supervisor/confine/confine.h"
#include "supervisor/context/locate.h"
#include "supervisor/journal/show/summary.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/launch/run.h"
#include "supervisor/launch/scratch.h"
#include "supervisor/launch/signals.h"
#include "supervisor/prompt/terminal.h"
#include "supervisor/session/session.h"
#include "supervisor/session/variables.h"

static const char USAGE[] =
    "Usage: permwrap [OPTIONS] claude|codex|gemini|opencode|pi [ARG...]\n"
    "       permwrap session [OPTIONS] [--unconfined] -- PROGRAM [ARG...]\n"
    "\n"
    "Runs an agent confined. Each program that it starts is a run of its own. They share approvals, and get\n"
    "the OPTIONS, which are those of `permwrap --help`. Prompts go to --asker, else to a running\n"
    "`permwrap watch`, else to this terminal, where the agent is paused until you answer.\n"
    "\n"
    "  --unconfined  leave the agent itself outside, and only set SHELL to permwrap-bash\n";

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
            return signals_exit_status(status);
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

/* These two return the agent's status, or -errno. */
static int run_unconfined(struct arena *arena, struct session *session, char **argv, struct error *error) {
    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t awaited;
    sigset_t original;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT(handled); i++) {
        sigaddset(&awaited, handled[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &awaited, &original);
    warn_unless_wrapped(session->places, argv[0]);
    setenv("SHELL", session_shell_path(arena, session->places), 1);
    int result = session_serve(session, error);
    return result < 0 ? result : run_agent(argv, &awaited, &original);
}

/* The agent loads the copy that `setup` made in place of the launch's own, and an old one masks nothing. */
static int renew_plugin(struct arena *arena, const struct places *places, const char *program,
                        struct error *error) {
    const struct agent *agent = agent_named(path_basename(program));
    const struct plan plan = agent ? plan_for(arena, places, agent) : (struct plan){0};
    if (!plan_plugin_is_outdated(arena, &plan)) {
        return 0;
    }
    int result = plan_write_plugin(arena, &plan, error);
    if (result == 0) {
        report("updated %s, which another release had set up", plan.plugin);
    }
    return result;
}

static int run_confined(struct arena *arena, struct launch *launch, char **argv, struct error *error) {
    /* As the session hands them to any run, since their paths must hold in every directory. */
    struct options options = {0};
    struct confinement confinement = {.options = &options,
                                      .places = launch->session.places,
                                      .argv = as_constant(argv),
                                      .hook = command_hook,
                                      .serve = command_serve};
    int result = session_options_read(arena, &options, getenv(OPTIONS_VARIABLE), error);
    result = result < 0 ? result : renew_plugin(arena, confinement.places, argv[0], error);
    result = result < 0 ? result : confine_prepare(&confinement, arena, error);
    if (result == -ENOENT) {
        report("%s", error->text);
        return STATUS_NOT_FOUND;
    }
    struct confined_agent agent;
    result = result < 0 ? result : confine_start(&confinement, launch->session.listener, &agent, error);
    result = result < 0 ? result : session_serve(&launch->session, error);
    if (result < 0) {
        return result;
    }
    int status = confine_wait(&agent);
    terminal_leave(&launch->terminal);
    confine_end(&agent, status);
    return status;
}

int command_agent(const struct options *options, bool unconfined, char **argv) {
    static struct arena arena; /* forks use it for as long as they last */
    if (!unconfined && filter_present()) {
        return run_command(options, &(struct run_request){.argv = as_constant(argv)});
    }
    /* Each run reads the policy anew. Reading it here tells of a mistake before the agent covers the screen.
     */
    struct policy *policy = NULL;
    struct error error;
    struct places *places = arena_alloc(&arena, sizeof *places);
    if (locate_places(places, &arena, options, &error) < 0 ||
        (!unconfined && scratch_prepare(&arena, places, options, &(const char *){NULL}, &error) < 0) ||
        locate_policy_at(places, options, &policy, &error) < 0) {
        return exit_status(-EINVAL, &error);
    }
    policy_free(policy);
    /* Any process of a confined agent's could open the terminal, and draw a false prompt. */
    struct launch launch = {.session = {.places = places, .human = {ask_human, &launch}},
                            .terminal.pauses_all = !unconfined};
    if (session_listen(&launch.session, &arena, NULL, &error) < 0) {
        return exit_status(-EIO, &error);
    }
    export_session(&arena, &launch.session, options);
    int status = unconfined ? run_unconfined(&arena, &launch.session, argv, &error)
                            : run_confined(&arena, &launch, argv, &error);
    terminal_leave(&launch.terminal);
    session_close(&launch.session);
    summary_report_session(places, launch.session.socket);
    return status < 0 ? exit_status(status, &error) : status;
}

int command_session(int argc, char **argv) {
    static struct arena arena;
    struct options options = {0};
    bool unconfined = false;
    const struct own_option own[] = {{"unconfined", .flag = &unconfined}, {0}};
    struct error error;
    int first = session_options_parse(&arena, &options, own, OPERANDS_END_OPTIONS, argc, argv, &error);
    if (first >= 0 && options.help) {
        fputs(USAGE, stdout);
        return 0;
    }
    if (first == argc) {
        first = error_set(&error, -EINVAL, "session needs an agent to run; see --help");
    }
    return first < 0 ? exit_status(first, &error) : command_agent(&options, unconfined, argv + first);
}
