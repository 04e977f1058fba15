/* The gate: every command and path of a text, judged before any of it runs. */
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/decide/judge/command.h"
#include "policy/decide/judge/surface.h"
#include "policy/decide/outside.h"
#include "policy/knowledge/effects.h"
#include "policy/rules/pattern.h"
#include "policy/shell/script.h"
#include "policy/shell/spellings.h"

/* How far back a repeated path is noticed, and how much of an oversized text is quoted. */
enum { RECENT_PATHS = 32, EXCERPT = 60 };

/* Patterns have their ~ expanded, so a program named through HOME needs the same. NULL for any other. */
static const char *home_expanded(const struct judge *judge, const char *text) {
    return pattern_expand_home(judge->arena, policy_places(judge->policy)->home, text);
}

/* A command's argv with its relative paths made absolute. */
struct absolute_call {
    const char **argv; /* NULL if it has none */
    bool in_project;   /* one of them is in the project */
};

static struct absolute_call make_absolute(const struct judge *judge, const struct shell_command *command,
                                          const struct shell_path *paths) {
    struct absolute_call call = {0};
    for (size_t i = 0; i < command->path_count; i++) {
        const struct shell_path *path = &paths[command->first_path + i];
        if (!path->word || path->shape == SHAPE_PROSE || path->mentioned || path->typed[0] == '/' ||
            !path->base) {
            continue;
        }
        if (!call.argv) {
            size_t count = path->word;
            while (command->argv[count]) {
                count++;
            }
            call.argv = arena_alloc(judge->arena, (count + 1) * sizeof *call.argv);
            memcpy(call.argv, command->argv, count * sizeof *call.argv);
        }
        call.argv[path->word] = path_join(judge->arena, path->base, path->expanded);
        call.in_project |= path_below(call.argv[path->word], policy_places(judge->policy)->project) != NULL;
    }
    return call;
}

/*
 * A rule on an absolute path also restricts its relative spellings. In the project it must name the project,
 * or a rule against removing what is under the root would match `rm -rf build`.
 */
static bool tighten_by_paths(const struct judge *judge, struct subject subject, struct absolute_call call,
                             struct decision *decision) {
    struct spellings suspects = {0};
    spellings_add_call(&suspects, judge->arena, path_basename(call.argv[0]), call.argv, false);
    subject.suspects = suspects.texts;
    struct decision other;
    if (!surface_decide(judge, &subject, &other) || other.action >= decision->action ||
        (call.in_project &&
         !(other.pattern && strstr(other.pattern, policy_places(judge->policy)->project)))) {
        return false;
    }
    *decision = other;
    return true;
}

/* An allow rule must match the text as typed. Ask and deny rules also see through its spelling. */
static void judge_command(const struct judge *judge, const struct shell_command *command,
                          const struct shell_path *paths, struct ruling *ruling) {
    struct spellings suspects = {0};
    struct absolute_call absolute = {0};
    if (command->argv[0] && surface_has_specific(judge, "bash")) {
        const char *program = home_expanded(judge, command->program);
        spellings_add_suspects(&suspects, judge->arena, program ? program : command->program, command->argv);
        absolute = make_absolute(judge, command, paths);
    }
    bool only_typed = suspects.count == 1 && strcmp(suspects.texts[0], command->text) == 0;
    const char *spellings[] = {command->text, home_expanded(judge, command->text), NULL};
    struct subject subject = {.surface = "bash",
                              .access = ACCESS_EXEC,
                              .value = command->text,
                              .spellings = spellings,
                              .suspects = only_typed ? NULL : suspects.texts,
                              .reach = command->specific_only ? REACH_SPECIFIC : REACH_DEFAULT};
    struct decision decision;
    bool decided = surface_decide(judge, &subject, &decision);
    decided |= absolute.argv && tighten_by_paths(judge, subject, absolute, &decision);
    if (command->open_ended && decision.action == ACTION_ALLOW) {
        /* A rule for exactly `make test` does not cover `xargs make test`. */
        subject.value = arena_printf(judge->arena, "%s {}", command->text);
        spellings[0] = subject.value;
        spellings[1] = home_expanded(judge, subject.value);
        decided = surface_decide(judge, &subject, &decision);
    }
    /* Where `bash` allows everything, it does not matter what the text turns out to run. */
    bool allows_all = decision.action == ACTION_ALLOW && origin_is_own(decision.origin) &&
                      !surface_has_specific(judge, "bash");
    if (command->floor && !allows_all) {
        surface_floor(judge, command->floor, &decision, ruling);
    } else if (decided || judge->trace) {
        ruling_add(ruling, judge->arena, &decision);
    }
}

static bool is_named(const struct judge *judge, const struct shell_path *path) {
    if (path->shape == SHAPE_PATH || (path->shape == SHAPE_NAME && surface_names_word(judge, path->typed))) {
        return true;
    }
    if (path->mentioned && !surface_names_word(judge, path->typed)) {
        return false;
    }
    bool locatable = path->base || path->expanded[0] == '/';
    return locatable && judge->lookups->exists(path_join(judge->arena, path->base, path->expanded));
}

static void judge_path(const struct judge *judge, const struct shell_path *path, struct ruling *ruling) {
    const struct typed_path typed = {.typed = path->typed,
                                     .path = path->expanded == path->typed ? NULL : path->expanded,
                                     .base = path->base};
    struct file_facts facts = file_facts_of_typed(judge, ROUTE_COMMAND, &typed);
    facts.git.effect = GIT_EFFECT_NONE; /* the text does not tell the content, so the syscall decides */
    facts.holds |= (path->mentioned || path->only_found ? FACT_ONLY_MENTIONED : 0U) |
                   (path->write_guessed ? FACT_WRITE_GUESSED : 0U) |
                   (path->shape == SHAPE_PATH ? 0U : FACT_MAY_BE_NO_PATH);
    facts.change = path->change;
    size_t listed = ruling->all_count;
    decide_file(judge, &facts, path->access, ruling);
    /* An explanation lists every path, also those that no rule is about. */
    if (judge->trace && ruling->all_count == listed && !path->mentioned) {
        const struct decision unruled = {.action = ACTION_ALLOW,
                                         .access = path->write_guessed ? 0 : path->access,
                                         .surface = PATH_SURFACE,
                                         .value = path->expanded};
        ruling_add(ruling, judge->arena, &unruled);
    }
}

static bool is_repeated(const struct shell_script *script, size_t index) {
    const struct shell_path *path = &script->paths[index];
    for (size_t i = index > RECENT_PATHS ? index - RECENT_PATHS : 0; i < index; i++) {
        const struct shell_path *other = &script->paths[i];
        if (other->base == path->base && other->access == path->access && other->shape == path->shape &&
            other->write_guessed == path->write_guessed && other->mentioned == path->mentioned &&
            other->only_found == path->only_found && other->change == path->change &&
            strcmp(other->expanded, path->expanded) == 0) {
            return true;
        }
    }
    return false;
}

static void refuse_oversized(const struct judge *judge, const char *text, struct ruling *ruling) {
    struct decision decision = {
        .action = ACTION_DENY,
        .access = ACCESS_EXEC,
        .surface = "bash",
        .value = arena_printf(judge->arena, "%.*s...", EXCERPT, text),
        .pattern = "<oversized-bash-command>",
        .origin = ORIGIN_BUILTIN,
        .reason = arena_printf(judge->arena,
                               "The command is over %d KiB or %d words long, or nested too deeply for its "
                               "length (%d levels at most). Split it up.",
                               SHELL_MAX_LENGTH >> 10, SHELL_MAX_WORDS, SHELL_MAX_DEPTH)};
    ruling_add(ruling, judge->arena, &decision);
}

/* Text without a command, or that does not parse, is matched whole. */
static void judge_commands(const struct judge *judge, const struct shell_script *script, const char *text,
                           struct ruling *ruling) {
    if (!script->parsed || !script->command_count) {
        struct shell_command whole = {
            .text = text,
            .argv = (const char *const[]){NULL},
            .floor = script->parsed && !script->has_bare_redirect ? NULL : FLOOR_UNPARSEABLE};
        judge_command(judge, &whole, NULL, ruling);
    }
    for (size_t i = 0; i < script->command_count; i++) {
        judge_command(judge, &script->commands[i], script->paths, ruling);
    }
}

static const struct shell_script *judge_script(const struct judge *judge, const struct shell_script *script,
                                               const char *text, struct ruling *ruling) {
    if (script->too_large) {
        refuse_oversized(judge, text, ruling);
        return script;
    }
    for (size_t i = 0; i < script->path_count; i++) {
        if (!is_repeated(script, i) && is_named(judge, &script->paths[i])) {
            judge_path(judge, &script->paths[i], ruling);
        }
    }
    /* As upstream has it, a path wins a tie between refusals, and a command's rule explains an allow. */
    if (ruling->deciding.action == ACTION_ALLOW) {
        ruling->deciding = RULING_EMPTY.deciding;
    }
    judge_commands(judge, script, text, ruling);
    return script;
}

static struct shell_context context_of(const struct judge *judge, const char *cwd) {
    return (struct shell_context){.cwd = cwd,
                                  .home = policy_places(judge->policy)->home,
                                  .policy = judge->policy,
                                  .effects = policy_command_effects};
}

const struct shell_script *judge_shell(const struct judge *judge, const char *text, const char *cwd,
                                       struct ruling *ruling) {
    struct outside_command outside;
    if (judge_outside(judge, text, cwd, ruling, &outside)) {
        return outside.script;
    }
    struct shell_context context = context_of(judge, cwd);
    return judge_script(judge, shell_analyse(judge->arena, &context, text), text, ruling);
}

const struct shell_script *judge_shell_in(const struct judge *judge, const char *text, const char *cwd,
                                          const char *workdir, struct ruling *ruling) {
    if (workdir && *workdir) {
        const char *expanded = home_expanded(judge, workdir);
        const struct file_facts facts =
            file_facts_of_typed(judge, ROUTE_COMMAND, &(struct typed_path){workdir, expanded, cwd});
        decide_file(judge, &facts, ACCESS_READ, ruling);
        cwd = path_join(judge->arena, cwd, expanded ? expanded : workdir);
    }
    return judge_shell(judge, text, cwd, ruling);
}

const struct shell_script *judge_argv(const struct judge *judge, const char *const *argv, const char *cwd,
                                      struct ruling *ruling) {
    struct shell_context context = context_of(judge, cwd);
    return judge_script(judge, shell_analyse_argv(judge->arena, &context, argv), argv[0] ? argv[0] : "",
                        ruling);
}
