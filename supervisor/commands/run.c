/* `permwrap -- PROGRAM` and `permwrap -c TEXT`. */
#include "supervisor/launch/run.h"

#include <stdio.h>
#include <string.h>

#include "policy/base/arena.h"
#include "policy/base/argv.h"
#include "policy/knowledge/agents.h"
#include "supervisor/commands/commands.h"
#include "supervisor/session/variables.h"

static const char HELP[] =
    "permwrap runs an agent or a command under an allow / ask / deny policy.\n"
    "\n"
    "usage: permwrap [OPTIONS] claude|codex|gemini|opencode|pi [ARG...]\n"
    "       permwrap [OPTIONS] -- PROGRAM [ARG...]\n"
    "       permwrap [OPTIONS] [-l] -c TEXT [NAME [ARG...]]\n"
    "       permwrap SUBCOMMAND [--help]\n"
    "\n"
    "subcommands:\n"
    "  check     tell what the policy says about a command, a path or a tool call\n"
    "  policy    show, lint, init, trust, allow or import\n"
    "  setup     wrap the commands of an agent that an editor starts\n"
    "  session   confine any other agent, with prompts and approvals shared by its commands\n"
    "  watch     answer prompts from another terminal\n"
    "  outside   as a whole command, ask the user to run one program without the sandbox\n"
    "  changes   show which files commands have changed\n"
    "  undo      take those changes back\n"
    "  audit     show what ran, what was refused, and rules that would spare prompts\n"
    "  doctor    test this machine and the agents' set-up\n"
    "  serve     the session as JSON lines, for plugins\n"
    "  hook      judge an agent's tool call, or mask its result\n"
    "\n"
    "options:\n"
    "  --project DIR     the folder that commands may use freely (default: the working directory)\n"
    "  --config FILE     one more policy file, stronger than all others\n"
    "  --agent NAME      also use the policy in that Pi agent's frontmatter\n"
    "  --trust-project   let the project's own policy files loosen the rules\n"
    "  --ask MODE        auto (default), deny, or allow: what becomes of an ask\n"
    "  --asker PROGRAM   have this program answer prompts\n"
    "  --log FILE        write the audit log here\n"
    "  --engine ENGINE   kernel (default), or preload for hosts with no seccomp listener\n"
    "  --no-shortcuts    send every file call through the supervisor\n"
    "  --version\n"
    "\n"
    "examples:\n"
    "  permwrap claude --continue\n"
    "  permwrap -c 'make && make test'\n"
    "  permwrap --ask deny -- npm install\n"
    "\n"
    "The exit status is the command's; 125 is a failure of permwrap, 126 a refused command, 127 not found.\n";

static int refuse_usage(const char *what) {
    report("%s; see `permwrap --help`", what);
    return STATUS_FAILURE;
}

static int run_text(struct arena *arena, const struct options *options, bool login, char **operands) {
    const char **argv = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, argv, count, "bash");
    ARENA_PUSH(arena, argv, count, login ? "-lc" : "-c");
    if (operands[0][0] == '-' || operands[0][0] == '+') {
        ARENA_PUSH(arena, argv, count, "--");
    }
    for (char **word = operands; *word; word++) {
        ARENA_PUSH(arena, argv, count, *word);
    }
    ARENA_PUSH(arena, argv, count, NULL);
    return run_command(options, &(struct run_request){.argv = argv, .text = operands[0]});
}

int command_run(int argc, char **argv) {
    static struct arena arena; /* the run uses it for as long as it lasts */
    struct options options = {0};
    bool is_text = false;
    bool login = false;
    bool version = false;
    const struct own_option own[] = {
        {NULL, 'c', .flag = &is_text}, {"login", 'l', .flag = &login}, {"version", .flag = &version}, {0}};
    struct error error;
    int first = session_options_parse(&arena, &options, own, OPERANDS_END_OPTIONS, argc, argv, &error);
    if (first < 0) {
        report("%s", error.text);
        return STATUS_FAILURE;
    }
    if (options.help || version) {
        fputs(options.help ? HELP : "permwrap " PERMWRAP_VERSION "\n", stdout);
        return 0;
    }
    if (first >= argc) {
        return refuse_usage(is_text ? "-c needs the text to run" : "nothing to run");
    }
    if (is_text) {
        return run_text(&arena, &options, login, argv + first);
    }
    if (login) {
        return refuse_usage("-l goes with -c");
    }
    if (strcmp(argv[first - 1], "--") != 0) {
        if (agent_named(argv[first])) {
            return command_agent(&options, false, argv + first);
        }
        report("\"%s\" is not a subcommand here: those come first, and a program comes after --",
               argv[first]);
        return STATUS_FAILURE;
    }
    return run_command(&options, &(struct run_request){.argv = as_constant(argv + first)});
}
