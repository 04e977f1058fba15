/* `permwrap doctor`. */
#include <stdio.h>

#include "supervisor/agents/status.h"
#include "supervisor/commands/commands.h"
#include "supervisor/commands/doctor/features.h"
#include "supervisor/commands/doctor/trials.h"
#include "supervisor/context/locate.h"
#include "supervisor/journal/show/summary.h"
#include "supervisor/kernel/filter.h"

static const char HELP[] =
    "usage: permwrap doctor [--engine kernel|preload]\n"
    "\n"
    "Shows what this kernel offers, tests the sandbox on scratch files, loads the policy, and tells which\n"
    "protection each agent really has. Exits 0 if all is well, else 1.\n"
    "\n"
    "examples:\n"
    "  permwrap doctor\n"
    "  permwrap doctor --engine preload\n";

static int check_policy(const struct places *places, const struct options *options) {
    struct policy *policy = NULL;
    struct error error;
    struct text line = {0};
    int result = policy_load(places, &options->sources, &policy, &error);
    text_add_visible(&line, result < 0 ? error.text : "it loads; `permwrap policy lint` looks closer");
    printf("\nPolicy\n  %-7s %s\n", result < 0 ? "FAILED" : "ok", text_string(&line));
    if (result == 0) {
        struct arena arena = {0};
        text_clear(&line);
        text_add_visible(&line, summary_of_store(&arena, places, &policy_settings(policy)->undo));
        printf("\nUndo journal\n  %-7s %s\n", "ok", text_string(&line));
        arena_free(&arena);
        policy_free(policy);
    }
    text_free(&line);
    return result < 0;
}

static int examine(const struct places *places, const struct options *options) {
    features_print();
    puts("\nSelf-test");
    fflush(stdout);
    int problems = trials_run(places, options->engine) + check_policy(places, options);
    struct text agents = {0};
    if (options->engine == ENGINE_KERNEL) {
        text_add(&agents, "\nAgents that permwrap starts: the agent and all that it starts are confined\n");
        agents_report_confined(places, &agents);
    }
    text_add(&agents,
             "\nAgents that are started any other way: at most commands and file tools are wrapped\n");
    problems += agents_report(places, &agents);
    printf("%s\n%s\n", text_string(&agents),
           problems ? "Something needs attention; see above." : "All is well.");
    text_free(&agents);
    return problems > 0;
}

int command_doctor(int argc, char **argv) {
    struct options options = {0};
    const char *trial = NULL;
    const struct own_option own[] = {{"try", .value = &trial}, {0}};
    struct error error;
    int first = options_parse(&options, own, OPERANDS_ANYWHERE, argc, argv, &error);
    if (first < 0) {
        return exit_status(first, &error);
    }
    if (options.help || first < argc) {
        fputs(HELP, options.help ? stdout : stderr);
        return options.help ? 0 : STATUS_FAILURE;
    }
    if (filter_present() != (trial != NULL)) {
        report(trial ? "--try is for doctor's own runs"
                     : "this is inside a run of permwrap; start doctor outside it");
        return STATUS_FAILURE;
    }
    if (trial) {
        return trials_try(trial);
    }
    struct arena arena = {0};
    struct places places;
    int result = locate_places(&places, &arena, &options, &error);
    int status = result < 0 ? exit_status(result, &error) : examine(&places, &options);
    arena_free(&arena);
    return status;
}
