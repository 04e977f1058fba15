/* `permwrap-bash`: takes the arguments that agents give a shell, and makes a run of them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/knowledge/agents.h"
#include "supervisor/agents/claude.h"
#include "supervisor/agents/shell_call.h"
#include "supervisor/commands/commands.h"
#include "supervisor/context/locate.h"
#include "supervisor/launch/run.h"
#include "supervisor/masks/output.h"
#include "supervisor/prompt/channel.h"
#include "supervisor/session/variables.h"

static const char USAGE[] =
    "Usage: permwrap-bash [OPTIONS] [BASH OPTIONS] -c TEXT [NAME [ARG...]]\n"
    "       permwrap-bash [OPTIONS] [BASH OPTIONS] [SCRIPT [ARG...]]\n"
    "       permwrap-bash TEXT\n"
    "\n"
    "Runs bash under permwrap, with a name that agents accept as a shell. OPTIONS are those of\n"
    "`permwrap --help`. PERMWRAP_TIMEOUT limits the command to that many seconds, prompts not counted.\n";

static const char BASH_LONG_OPTIONS[] =
    "--login --noprofile --norc --posix --noediting --restricted --verbose "
    "--version --rcfile --init-file";

/* Our options come first and are all long. Returns the index of the first argument that is bash's. */
static int parse_own_options(struct arena *arena, struct options *options, int argc, char **argv,
                             struct error *error) {
    int end = 1;
    while (end < argc && !word_in(argv[end], BASH_LONG_OPTIONS) && strcmp(argv[end], "--") != 0 &&
           (argv[end][0] != '-' || argv[end][1] == '-')) {
        end++;
    }
    return session_options_parse(arena, options, NULL, OPERANDS_END_OPTIONS, end, argv, error);
}

/*
 * The model can `cd` anywhere, so our working directory is not the project. That of our parent, Claude Code,
 * is.
 */
static void take_project_from_parent(struct arena *arena) {
    if (!getenv(AGENTS[AGENT_CLAUDE].project_variable)) {
        const char *cwd = path_resolve(arena, arena_printf(arena, "/proc/%d/cwd", getppid()));
        if (ends_with(cwd, PATH_REMOVED_MARK) && access(cwd, F_OK) < 0) {
            cwd = arena_strndup(arena, cwd, strlen(cwd) - strlen(PATH_REMOVED_MARK));
        }
        setenv(PROJECT_VARIABLE, cwd, 0);
    }
}

/*
 * Takes the model's command out of the text that Claude Code wraps it in, so that only the command is
 * judged, and allows the files that the wrapping text uses. None of those paths comes from the model's
 * command.
 */
static int unwrap_claude(struct arena *arena, const struct options *options, bool from_claude,
                         struct run_request *request, struct error *error) {
    struct claude_text wrapped;
    if (!claude_unwrap(arena, request->text, &wrapped) || !(from_claude || wrapped.plain)) {
        return 0;
    }
    request->text = wrapped.command;
    request->without_input = true;
    request->masks_output = true;
    struct places places;
    if (locate_places(&places, arena, options, error) < 0) {
        return -EINVAL;
    }
    const char **reads = arena_alloc(arena, 3 * sizeof *reads);
    const char **writes = arena_alloc(arena, 3 * sizeof *writes);
    reads[0] = path_resolve(arena, path_join(arena, claude_folder(arena, &places), "shell-snapshots"));
    if (from_claude) {
        /* Claude Code's `grep`, `find` and `rg` are its own executable under other names. */
        const char *program = getenv("CLAUDE_CODE_EXECPATH");
        reads[1] = program && program[0] == '/' ? path_resolve(arena, program) : NULL;
        writes[0] = path_join(arena, path_resolve(arena, path_parent(arena, wrapped.cwd_file)),
                              path_basename(wrapped.cwd_file));
        writes[1] = claude_scratchpad(arena, getenv(CLAUDE_NOTES_VARIABLE));
    }
    request->agent_reads = from_claude || getenv("CLAUDECODE") ? reads : NULL;
    request->agent_writes = writes;
    return 0;
}

/* It runs unconfined, so no bash of the project's will do, wherever that comes on PATH. */
static int run_probe(struct arena *arena, const struct options *options, const struct run_request *request,
                     struct error *error) {
    struct places places;
    if (locate_places(&places, arena, options, error) < 0) {
        return -EINVAL;
    }
    const char *bash = DISK_LOOKUPS.find_program(arena, request->argv[0], places.project);
    execv(bash ? bash : "/bin/bash", as_mutable(request->argv));
    return error_set(error, -ENOENT, "cannot run bash: %m");
}

static int prepare(struct arena *arena, struct options *options, int argc, char **argv,
                   struct run_request *request, struct error *error) {
    int first = parse_own_options(arena, options, argc, argv, error);
    if (first < 0 || options->help) {
        return first;
    }
    *request = shell_call_of_bash(arena, as_constant(argv + first));
    request->is_from_agent = true;
    bool from_claude = ends_with(argv[0], "/" CLAUDE_SHELL);
    if (from_claude && request->text && claude_is_probe(request->text)) {
        return run_probe(arena, options, request, error);
    }
    if (from_claude) {
        take_project_from_parent(arena);
        setenv(SESSION_VARIABLE, "", 0);
    }
    request->masks_output = masked_output_is_wanted(as_constant(environ));
    if (request->text && unwrap_claude(arena, options, from_claude, request, error) < 0) {
        return -EINVAL;
    }
    return shell_call_limit_time(request, getenv("PERMWRAP_TIMEOUT"), error);
}

int command_shell(int argc, char **argv) {
    struct options options = {0};
    struct arena arena = {0};
    struct run_request request = {0};
    struct error error;
    int status = exit_status(prepare(&arena, &options, argc, argv, &request, &error), &error);
    if (status == 0 && options.help) {
        fputs(USAGE, stdout);
    } else if (status == 0) {
        status = run_command(&options, &request);
    }
    arena_free(&arena);
    return status;
}
