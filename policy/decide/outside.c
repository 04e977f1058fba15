#include "policy/decide/outside.h"

#include <string.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "policy/decide/files/file.h"
#include "policy/decide/judge/surface.h"
#include "policy/shell/literal.h"
#include "policy/shell/script.h"

/* A prompt shows this much without leaving anything out. */
enum { LONGEST_COMMAND = 1200 };

static const char *const *requested_argv(const char *const *words) {
    if (!words || !words[0] || strcmp(path_basename(words[0]), "permwrap") != 0 ||
        !same_text(words[1], "outside") || !words[2]) {
        return NULL;
    }
    if (strcmp(words[2], "--") == 0) {
        return words[3] ? words + 3 : NULL;
    }
    return words[2][0] == '-' ? NULL : words + 2;
}

/* The threat model trusts these, also where a catch-all or yolo mode would let root write them. */
static bool is_of_system(const char *real) {
    static const char *const trees[] = {"/usr", "/bin",  "/sbin", "/lib",  "/etc",
                                        "/nix", "/snap", "/dev",  "/proc", "/sys"};
    for (size_t i = 0; i < COUNT(trees); i++) {
        if (path_below(real, trees[i])) {
            return true;
        }
    }
    return false;
}

static bool is_writable(const struct judge *judge, const char *real) {
    struct ruling ruling = RULING_EMPTY;
    decide_file(judge, &(struct file_facts){.route = ROUTE_COMMAND, .real = real}, ACCESS_WRITE, &ruling);
    return places_are_open_at(policy_places(judge->policy), real) ||
           (ruling.deciding.action == ACTION_ALLOW && !is_of_system(real));
}

/* Whether a wrapped command could change an absolute path's file, or a symlink on the way, without asking. */
static bool is_replaceable(const struct judge *judge, const char *path) {
    struct path_links links = {0};
    bool replaceable = is_writable(judge, path_trace(judge->arena, "/", path, &links));
    for (size_t i = 0; i < links.count; i++) {
        replaceable |= is_writable(judge, links.names[i]);
    }
    return replaceable;
}

static bool names_replaceable(const struct judge *judge, const char *cwd, const char *word) {
    const char *path = word[0] == '/' ? word : arena_printf(judge->arena, "%s/%s", cwd, word);
    return word[0] && judge->lookups->exists(path) && is_replaceable(judge, path);
}

/* An argument may be the real program, as in `sudo ./install.sh` or `python3 setup.py`. */
static const char *replaceable_argument(const struct judge *judge, const struct shell_script *script,
                                        const char *cwd) {
    for (size_t i = 0; i < script->path_count; i++) {
        const struct shell_path *path = &script->paths[i];
        if (names_replaceable(judge, path->base ? path->base : cwd, path->expanded)) {
            return path->typed;
        }
    }
    for (size_t i = 0; i < script->command_count; i++) {
        for (const char *const *word = script->commands[i].argv; *word; word++) {
            bool is_found_on_path = word == script->commands[i].argv && !strchr(*word, '/');
            if (!is_found_on_path && names_replaceable(judge, cwd, *word)) {
                return *word;
            }
        }
    }
    return NULL;
}

/*
 * All that an approval is for, as shell text: the folder, the program's file and the arguments. A session's
 * grant could let a later command rewrite a program that is not the system's, so its version counts too.
 */
static const char *approved_text(const struct judge *judge, const struct outside_command *command,
                                 const char *real, const char *cwd) {
    struct text text = {0};
    if (strcmp(cwd, policy_places(judge->policy)->project) != 0) {
        text_add_argv(&text, (const char *const[]){"cd", cwd, NULL});
        text_add(&text, " && ");
    }
    text_add_quoted(&text, command->file ? command->file : command->argv[0]);
    text_add(&text, command->argv[1] ? " " : "");
    text_add_argv(&text, command->argv + 1);
    if (real && (!is_of_system(real) || path_below(real, "/usr/local") || !is_of_system(command->file))) {
        text_addf(&text, " # as of %s", file_change_time(judge->arena, real));
    }
    const char *result = arena_strdup(judge->arena, text_string(&text));
    text_free(&text);
    return result;
}

/* Adds the rules' denies. Returns what a guard would deny in a run, which the user may still allow, or NULL.
 */
static const char *apply_denies(const struct judge *judge, const char *const *words,
                                struct outside_command *command, const char *real, const char *cwd,
                                struct ruling *ruling) {
    struct ruling found = RULING_EMPTY;
    found.keep_all = true;
    command->script = judge_argv(judge, command->argv, cwd, &found);
    judge_argv(judge, words, cwd, &found);
    if (real) {
        judge_exec(judge, &(struct exec_request){real, command->file, command->argv, NULL}, &found);
    }
    const char *guarded = NULL;
    for (const struct decision *at = found.all; at && at < found.all + found.all_count; at++) {
        if (at->action == ACTION_DENY && at->origin == ORIGIN_GUARD) {
            guarded = at->value;
        } else if (at->action == ACTION_DENY) {
            ruling_add(ruling, judge->arena, at);
        }
    }
    return guarded;
}

static bool is_too_long(const char *value) {
    struct text visible = {0};
    text_add_visible(&visible, value);
    bool too_long = visible.length > LONGEST_COMMAND;
    text_free(&visible);
    return too_long;
}

bool judge_outside(const struct judge *judge, const char *text, const char *cwd, struct ruling *ruling,
                   struct outside_command *ret_command) {
    struct arena *arena = judge->arena;
    const char *const *words = strstr(text, " outside ") ? literal_words(arena, text) : NULL;
    struct outside_command command = {.argv = requested_argv(words)};
    if (!command.argv) {
        return false;
    }
    const char *found = path_find_program(arena, cwd, command.argv[0]);
    const char *real = found ? judge->lookups->resolve(arena, found) : NULL;
    /* A program may act by the name of its symlink, but one that can be redirected must not be followed
     * twice. */
    const char *open = found && is_replaceable(judge, found) ? found : NULL;
    command.file = open ? real : found;
    const char *guarded = apply_denies(judge, words, &command, real, cwd, ruling);
    open = open ? open : replaceable_argument(judge, command.script, cwd);

    const char *what = arena_printf(arena, "%s would run with all the user's rights", real ? real : "it");
    struct decision guard = {.action = ACTION_ASK,
                             .surface = OUTSIDE_SURFACE,
                             .value = approved_text(judge, &command, real, cwd),
                             .pattern = open || guarded ? "leaving the sandbox this once" : OUTSIDE_LASTING,
                             .is_once_only = open || guarded,
                             .origin = ORIGIN_GUARD,
                             .reason = guarded ? arena_printf(arena, "%s, and %s is guarded", what, guarded)
                                       : open
                                           ? arena_printf(arena, "%s, and commands can change %s", what, open)
                                           : what};
    if (is_too_long(guard.value)) {
        guard.action = ACTION_DENY;
        guard.reason = arena_printf(arena, "a prompt shows at most %d bytes of it", LONGEST_COMMAND);
    }
    surface_apply_approvals(judge, &guard);
    ruling_add(ruling, arena, &guard);
    *ret_command = command;
    return true;
}

const char *outside_safe_path(const struct judge *judge, const char *folders) {
    const char *kept = NULL;
    for (const char *folder; (folder = next_field(judge->arena, &folders, ':'));) {
        if (folder[0] == '/' && !is_replaceable(judge, arena_printf(judge->arena, "%s/program", folder))) {
            kept = kept ? arena_printf(judge->arena, "%s:%s", kept, folder) : folder;
        }
    }
    return kept ? kept : "/usr/bin:/bin"; /* an empty PATH stands for the working directory */
}
