/* Programs as they are started, at any depth. */
#include <ctype.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/judge/command.h"
#include "policy/decide/judge/surface.h"
#include "policy/knowledge/git.h"
#include "policy/knowledge/programs.h"
#include "policy/knowledge/tools.h"
#include "policy/shell/spellings.h"

/* Whether an installed file goes by this name: python3 for python3.11, npm for npm-cli.js, sh for dash. */
static bool answers_to(const struct judge *judge, const char *file, const char *name) {
    const char *real_name = path_basename(file);
    if (*name && starts_with(real_name, name) && !isalpha((unsigned char)real_name[strlen(name)])) {
        return true;
    }
    return strcmp(judge->lookups->resolve(judge->arena, path_join(judge->arena, "/bin", name)), file) == 0;
}

/* The names by which an allow rule may match a program, the most familiar first. They follow from its real
 * file, since the caller chooses argv[0]. */
static struct spellings true_names(const struct judge *judge, const char *file, const char *const *argv) {
    struct spellings names = {0};
    const char *in_project = path_below(file, policy_places(judge->policy)->project);
    if (program_is_installed(policy_places(judge->policy), file)) {
        if (argv[0] && answers_to(judge, file, path_basename(argv[0]))) {
            spellings_add(&names, judge->arena, path_basename(argv[0]));
        }
        spellings_add(&names, judge->arena, path_basename(file));
    } else if (in_project) {
        spellings_add(&names, judge->arena, arena_printf(judge->arena, "./%s", in_project));
        spellings_add(&names, judge->arena, strchr(in_project, '/') ? in_project : file);
    }
    spellings_add(&names, judge->arena, file);
    return names;
}

static const char *const *spell(const struct judge *judge, struct spellings names, const char *const *argv) {
    struct spellings list = {0};
    for (size_t i = 0; i < names.count; i++) {
        spellings_add_call(&list, judge->arena, names.texts[i], argv, true);
    }
    return list.texts;
}

const char *const *command_spellings(const struct judge *judge, const struct lineage *program) {
    const char *const *argv = git_plain_argv(judge->arena, program->file, program->argv);
    return spell(judge, true_names(judge, program->file, argv), argv);
}

static const char *const *suspects_of(const struct judge *judge, const struct exec_request *request) {
    struct spellings names = {0};
    const char *candidates[] = {request->file, request->called, request->argv[0]};
    for (size_t i = 0; i < COUNT(candidates); i++) {
        if (candidates[i]) {
            spellings_add(&names, judge->arena, candidates[i]);
        }
    }
    struct spellings list = {0};
    for (size_t i = 0; i < names.count; i++) {
        spellings_add_suspects(&list, judge->arena, names.texts[i], request->argv);
    }
    return list.texts;
}

static const char *command_text(struct arena *arena, const char *name, const char *const *argv) {
    struct text text = {0};
    text_add_quoted(&text, name);
    if (argv[0] && argv[1]) {
        text_add(&text, " ");
        text_add_argv(&text, argv + 1);
    }
    const char *result = arena_strdup(arena, text_string(&text));
    text_free(&text);
    return result;
}

/* The subcommand that an installed git was started for, or NULL for any other program. */
static const char *git_subcommand(const struct judge *judge, const char *file, const char *const *argv) {
    if (program_identify(policy_places(judge->policy), file, argv) != PROGRAM_GIT) {
        return NULL;
    }
    const char *name = starts_with(path_basename(file), "git-") ? path_basename(file) : "git";
    return subcommand_of_call(judge->arena, name, git_plain_argv(judge->arena, file, argv));
}

/* `#!/usr/bin/env node` starts the interpreter by a second exec, with the same script and arguments. */
static bool continues_script(const struct judge *judge, const struct exec_request *request) {
    const char *const *inner = hosted_argv(judge->arena, path_basename(request->file), request->argv);
    const char *const *outer = request->caller->argv;
    if (!inner || !outer[0] || inner[0][0] != '/' ||
        strcmp(judge->lookups->resolve(judge->arena, inner[0]), request->caller->file) != 0) {
        return false;
    }
    do {
        inner++;
        outer++;
    } while (*inner && *outer && strcmp(*inner, *outer) == 0);
    return !*inner && !*outer;
}

static bool is_helper(const struct exec_request *request) {
    /* Shells, wrappers and interpreters start what they are told to. */
    const struct tool *tool = tool_find(path_basename(request->file));
    bool runs_others =
        tool->operands >= OPERANDS_SCRIPT || tool->options[OPTION_EXEC] || tool->options[OPTION_PAYLOAD];
    return !runs_others && strcmp(request->file, request->caller->file) == 0;
}

static bool is_waived(const struct judge *judge, const struct exec_request *request, enum action action) {
    const struct lineage *caller = request->caller;
    const char *inner = git_subcommand(judge, request->file, request->argv);
    /* git starts the far side of a local transfer through a shell. */
    if (inner && git_serves_transfers(inner) && caller->parent &&
        tool_find(path_basename(caller->file))->operands == OPERANDS_SHELL) {
        caller = caller->parent;
    }
    const char *outer = inner ? git_subcommand(judge, caller->file, caller->argv) : NULL;
    if (!outer) {
        return action == ACTION_ASK && (is_helper(request) || continues_script(judge, request));
    }
    enum git_step step = git_step_kind(outer, inner);
    return step == GIT_STEP_HARMLESS || (step == GIT_STEP_HELPER && action == ACTION_ASK);
}

void judge_exec(const struct judge *judge, const struct exec_request *request, struct ruling *ruling) {
    if (!surface_has_specific(judge, "bash")) {
        return;
    }
    const char *const *argv = git_plain_argv(judge->arena, request->file, request->argv);
    struct spellings names = true_names(judge, request->file, argv);
    struct subject subject = {.surface = "bash",
                              .access = ACCESS_EXEC,
                              .value = command_text(judge->arena, names.texts[0], argv),
                              .spellings = spell(judge, names, argv),
                              .suspects = suspects_of(judge, request),
                              .reach = REACH_SPECIFIC};
    struct decision decision;
    if (surface_decide(judge, &subject, &decision) && (decision.action == ACTION_ALLOW || !request->caller ||
                                                       !is_waived(judge, request, decision.action))) {
        ruling_add(ruling, judge->arena, &decision);
    }
}
