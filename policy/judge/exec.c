/* Programs as they are started, at any depth. */
#include <ctype.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/judge/command.h"
#include "policy/judge/surface.h"
#include "policy/shell/spellings.h"
#include "policy/shell/tools.h"

/* False where a run may have made the file, and so have chosen its name. */
static bool is_installed(const struct judge *judge, const char *file) {
    const struct places *places = policy_places(judge->policy);
    if (file[0] != '/' || starts_with(file, "/memfd:") || path_below(file, places->project) ||
        path_below(file, places->cache_dir) || path_below(file, places->temp_dir)) {
        return false;
    }
    return path_below(file, places->home) || !(path_below(file, "/tmp") || path_below(file, "/var/tmp") ||
                                               path_below(file, "/dev") || path_below(file, "/proc"));
}

/* Whether an installed file goes by this name: python3 for python3.11, npm for npm-cli.js, sh for dash. */
static bool answers_to(const struct judge *judge, const char *file, const char *name) {
    const char *real_name = path_basename(file);
    if (*name && starts_with(real_name, name) && !isalpha((unsigned char)real_name[strlen(name)])) {
        return true;
    }
    return strcmp(judge->lookups->resolve(judge->arena, path_join(judge->arena, "/bin", name)), file) == 0;
}

/* The names that a file vouches for, the most familiar first. */
static struct spellings true_names(const struct judge *judge, const char *file, const char *const *argv) {
    struct spellings names = {0};
    const char *in_project = path_below(file, policy_places(judge->policy)->project);
    if (is_installed(judge, file)) {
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

/* git takes its subcommand from a dashed argv[0], so `git-push a` must never pass for `git a`. */
static const char *const *effective_argv(struct arena *arena, const char *file, const char *const *argv) {
    if (!argv[0] || strcmp(path_basename(file), "git") != 0 || !starts_with(path_basename(argv[0]), "git-")) {
        return argv;
    }
    const char **result = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, result, count, "git");
    ARENA_PUSH(arena, result, count, path_basename(argv[0]) + strlen("git-"));
    do {
        ARENA_PUSH(arena, result, count, *++argv);
    } while (*argv);
    return result;
}

static const char *const *spell(const struct judge *judge, struct spellings names, const char *const *argv) {
    struct spellings list = {0};
    for (size_t i = 0; i < names.count; i++) {
        spellings_add_call(&list, judge->arena, names.texts[i], argv, true);
    }
    return list.texts;
}

const char *const *command_spellings(const struct judge *judge, const struct lineage *program) {
    const char *const *argv = effective_argv(judge->arena, program->file, program->argv);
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
    const char *name = path_basename(file);
    bool is_git = strcmp(name, "git") == 0 || (starts_with(name, "git-") && strstr(file, "/git-core/"));
    if (!is_git || !is_installed(judge, file)) {
        return NULL;
    }
    return subcommand_of_call(judge->arena, name, effective_argv(judge->arena, file, argv));
}

/*
 * git also starts itself to run an alias or the argument of `submodule foreach`, which are the user's
 * commands. An alias cannot take the name of a subcommand, and git never pushes unasked.
 */
static bool is_git_helper(const char *outer, const char *inner) {
    static const char with_helpers[] =
        "add am archive bisect bisect--helper blame bundle cat-file checkout cherry-pick clone commit "
        "describe diff difftool fetch fetch-pack fsck gc grep index-pack log ls-remote maintenance merge "
        "multi-pack-index mv notes pack-objects pull push range-diff rebase receive-pack remote "
        "remote-http remote-https repack reset restore rev-list revert rm send-pack show sparse-checkout "
        "stash status submodule submodule--helper switch unpack-objects upload-archive upload-pack "
        "worktree";
    return strcmp(outer, inner) == 0 || (word_in(outer, with_helpers) && strcmp(inner, "push") != 0);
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
    if (inner && word_in(inner, "upload-pack receive-pack upload-archive") && caller->parent &&
        tool_find(path_basename(caller->file))->operands == OPERANDS_SHELL) {
        caller = caller->parent;
    }
    const char *outer = inner ? git_subcommand(judge, caller->file, caller->argv) : NULL;
    if (!outer) {
        return action == ACTION_ASK && (is_helper(request) || continues_script(judge, request));
    }
    bool fills_worktree = strcmp(outer, "worktree") == 0 && strcmp(inner, "reset") == 0;
    return fills_worktree || (action == ACTION_ASK && is_git_helper(outer, inner));
}

void judge_exec(const struct judge *judge, const struct exec_request *request, struct ruling *ruling) {
    if (!surface_has_specific(judge, "bash")) {
        return;
    }
    const char *const *argv = effective_argv(judge->arena, request->file, request->argv);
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
