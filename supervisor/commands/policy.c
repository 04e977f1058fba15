/* `permwrap policy`: picks the verb and gives it what it needs. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "supervisor/commands/commands.h"
#include "supervisor/commands/inspect/actions.h"
#include "supervisor/commands/inspect/output.h"
#include "supervisor/context/locate.h"

static const char HELP[] =
    "Usage: permwrap policy VERB [OPTIONS]\n"
    "\n"
    "  show [--json]      the merged rules in order, with origins, guards and the baseline\n"
    "  lint [--json]      rules that do not do what they seem to; exits 1 if there are any\n"
    "  init               write the starter policy to your config file, to edit\n"
    "  trust [--remove]   let this project's policy files, as they are now, loosen yours\n"
    "  allow [--exact] [--everywhere] [--remove] SURFACE PATTERN\n"
    "                     answer this project's asks, or every project's, for good, as \"Always allow\" "
    "does\n"
    "  import [claude | opencode | FILE...]\n"
    "                     print Claude Code's or OpenCode's permissions as a config\n"
    "\n"
    "Options: --agent NAME, --project DIR, --config FILE, --trust-project, as for a run.\n"
    "\n"
    "Examples:\n"
    "  permwrap policy allow external_directory_read '~/notes/*'\n"
    "  permwrap policy allow bash 'make test *'\n"
    "  permwrap policy allow network example.org:443\n";

static const struct verb {
    const char *name;
    int (*run)(const struct policy_request *request);
    bool needs_policy;
    size_t least_operands;
    size_t most_operands;
    const char *flags;
} VERBS[] = {
    {"show", policy_show_command, true, 0, 0, "json"},
    {"lint", policy_lint_command, true, 0, 0, "json"},
    {"init", policy_init_command, true, 0, 0, ""},
    {"trust", policy_trust_command, false, 0, 0, "remove"},
    {"allow", policy_allow_command, true, 2, 2, "exact remove everywhere"},
    {"import", policy_import_command, false, 0, SIZE_MAX, ""},
};

static const struct verb *find_verb(const char *name) {
    for (size_t i = 0; name && i < COUNT(VERBS); i++) {
        if (strcmp(VERBS[i].name, name) == 0) {
            return &VERBS[i];
        }
    }
    return NULL;
}

static int run_verb(const struct verb *verb, struct policy_request *request) {
    struct policy *policy = NULL;
    struct places places;
    int result = verb->needs_policy
                     ? locate_policy(request->arena, &request->options, &policy, request->error)
                     : locate_places(&places, request->arena, &request->options, request->error);
    if (result == 0) {
        struct policy_request located = *request;
        located.policy = policy;
        located.places = policy ? policy_places(policy) : &places;
        result = verb->run(&located);
    }
    policy_free(policy);
    return result;
}

static int run(struct policy_request *request, int argc, char **argv) {
    const struct own_option own[] = {{"json", .flag = &request->json},
                                     {"exact", .flag = &request->exact},
                                     {"remove", .flag = &request->remove},
                                     {"everywhere", .flag = &request->everywhere},
                                     {0}};
    int first = options_parse(&request->options, own, OPERANDS_ANYWHERE, argc, argv, request->error);
    if (first < 0 || request->options.help) {
        text_add(request->out, first < 0 ? "" : HELP);
        return first < 0 ? first : 0;
    }
    const struct verb *verb = find_verb(argv[first]);
    if (!verb) {
        return error_set(request->error, -EINVAL,
                         "policy takes show, lint, init, trust, allow or import; see --help");
    }
    for (const struct own_option *option = own; option->name; option++) {
        if (*option->flag && !word_in(option->name, verb->flags)) {
            return error_set(request->error, -EINVAL, "policy %s does not take --%s", verb->name,
                             option->name);
        }
    }
    request->operands = argv + first + 1;
    request->operand_count = (size_t)(argc - first - 1);
    if (request->operand_count < verb->least_operands || request->operand_count > verb->most_operands) {
        return error_set(request->error, -EINVAL, "policy %s takes %s; see --help", verb->name,
                         verb->most_operands ? "a surface and one quoted pattern" : "no arguments");
    }
    return run_verb(verb, request);
}

int command_policy(int argc, char **argv) {
    struct arena arena = {0};
    struct text out = {0};
    struct error error;
    int status = run(&(struct policy_request){.arena = &arena, .out = &out, .error = &error}, argc, argv);
    if (!output_flush(&out)) {
        status = INSPECT_ERROR;
    } else if (status < 0) {
        report("%s", error.text);
        status = INSPECT_ERROR;
    }
    text_free(&out);
    arena_free(&arena);
    return status;
}
