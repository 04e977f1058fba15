/* Which words look like paths, and the working directory and HOME that they are relative to. */
#include <limits.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/shell/analysis.h"

/* A brace expansion with more results than this is not followed further. */
enum { MAX_BRACE_STEPS = 256 };
/* Each path is joined to its directory later. Only a very long directory should exhaust the budget. */
enum { DIRECTORY_DISCOUNT = 4 };

/* What follows a leading `prefix` that is a whole path component, or NULL. */
static const char *after_prefix(const char *value, const char *const *prefixes) {
    for (; *prefixes; prefixes++) {
        const char *rest = path_below(value, *prefixes);
        if (rest) {
            return value + strlen(*prefixes);
        }
    }
    return NULL;
}

/* Replaces a leading ~, $HOME or $PWD. Returns `value` itself if there is none or it is unknown. */
static const char *expand(struct analysis *analysis, const char *value, unsigned flags) {
    static const char *const homes[] = {"~", "$HOME", "${HOME}", NULL};
    static const char *const heres[] = {"~+", "$PWD", "${PWD}", "$(pwd)", "`pwd`", NULL};
    const struct shell_state *state = &analysis->state;
    /* Many programs expand ~/ themselves, so quotes do not hide it. */
    if (!(flags & WORD_EXPANDS) && (value[0] != '~' || (!value[1] && (flags & WORD_QUOTED)))) {
        return value;
    }
    const char *rest = after_prefix(value, homes);
    const char *directory = value[0] == '~' ? analysis->context->home : state->home;
    if (!rest) {
        rest = after_prefix(value, heres);
        directory = state->pwd_assigned ? NULL : state->cwd;
    }
    return rest && directory ? arena_printf(analysis->arena, "%s%s", directory, rest) : value;
}

static bool is_url(const char *value) {
    size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+.-");
    return length && starts_with(value + length, "://");
}

static bool is_regex(const char *value) {
    return value[0] == '^' || strchr(value, '\\') || strstr(value, ".*") || strstr(value, ".+") ||
           (strchr(value, '[') && strchr(value, ']')) || strchr(value, '|');
}

static bool is_prose(const char *value, unsigned flags, unsigned use) {
    bool anchored = (value[0] == '/' && value[1] != '/' && value[1] != ' ') || starts_with(value, "~/") ||
                    starts_with(value, "./") || starts_with(value, "../") ||
                    (starts_with(value, "$(") && strstr(value, ")/"));
    return strchr(value, '\n') || ((!anchored || (use & USE_AS_TEXT)) && strpbrk(value, " \t")) ||
           ((flags & WORD_QUOTED) && !(flags & WORD_GLOB) && is_regex(value));
}

/* The paths in $(...) are its commands' own, and its text is none. */
static bool is_substitution(const char *value, unsigned flags) {
    return (flags & WORD_EXPANDS) && ((starts_with(value, "$(") && ends_with(value, ")")) ||
                                      (value[0] == '`' && ends_with(value, "`")));
}

static enum path_shape shape_of(const char *value, unsigned flags, unsigned use) {
    if (use & USE_SURE) {
        return SHAPE_PATH;
    }
    const char *slash = strchrnul(value, '/');
    if (value[0] == '@' || memchr(value, '=', (size_t)(slash - value)) || is_substitution(value, flags) ||
        (!(use & USE_OPERAND) && is_prose(value, flags, use))) {
        return SHAPE_PROSE;
    }
    return *slash || value[0] == '.' ? SHAPE_PATH : SHAPE_NAME;
}

static void add_path(struct analysis *analysis, const char *value, unsigned flags, unsigned use) {
    bool is_descriptor = starts_with(value, "/dev/fd/") && !strchr(value + strlen("/dev/fd/"), '/');
    if (!value[0] || is_descriptor || (!(use & USE_SURE) && is_url(value))) {
        return;
    }
    const char *expanded = expand(analysis, value, flags);
    struct shell_path path = {.typed = value,
                              .access = use & USE_BOTH,
                              .expanded = expanded,
                              .base = analysis->state.cwd,
                              .shape = shape_of(use & USE_AS_TEXT ? value : expanded, flags, use),
                              .mentioned = use & USE_AS_TEXT,
                              .only_found = use & USE_ONLY_FOUND,
                              .write_guessed = use & USE_GUESSED};
    if (budget_spend(&analysis->budget,
                     strlen(expanded) + (path.base ? strlen(path.base) / DIRECTORY_DISCOUNT : 0))) {
        ARENA_PUSH(analysis->arena, analysis->script->paths, analysis->script->path_count, path);
    }
}

/* Expands the first innermost {a,b}, and so on in each result. Returns how many steps are left. */
static unsigned add_choices(struct analysis *analysis, const char *value, unsigned flags, unsigned use,
                            unsigned steps) {
    const char *open = NULL;
    const char *close = value;
    bool has_comma = false;
    for (; *close && !(*close == '}' && has_comma); close++) {
        open = *close == '{' ? close : *close == '}' ? NULL : open;
        has_comma = open && *close != '{' && (has_comma || *close == ',');
    }
    if (!*close || !open) {
        add_path(analysis, value, flags, use);
        return steps;
    }
    for (const char *choice = open + 1; choice <= close && steps; choice += strcspn(choice, ",}") + 1) {
        const char *result = arena_printf(analysis->arena, "%.*s%.*s%s", (int)(open - value), value,
                                          (int)strcspn(choice, ",}"), choice, close + 1);
        bool affordable = budget_spend(&analysis->budget, strlen(result) + sizeof(struct shell_path));
        steps = affordable ? add_choices(analysis, result, flags, use, steps - 1) : 0;
    }
    return steps;
}

void note_path(struct analysis *analysis, const char *value, unsigned word_flags, unsigned use) {
    bool is_pipe = (word_flags & WORD_EXPANDS) && (starts_with(value, "<(") || starts_with(value, ">("));
    bool is_input = analysis->placeholder && strcmp(value, analysis->placeholder) == 0;
    if (is_pipe || is_input || strnlen(value, PATH_MAX) == PATH_MAX) {
        return;
    }
    if (word_flags & WORD_BRACES) {
        add_choices(analysis, value, word_flags, use, MAX_BRACE_STEPS);
    } else {
        add_path(analysis, value, word_flags, use);
    }
}

void enter_directory(struct analysis *analysis, const char *directory, unsigned word_flags) {
    const char *cwd = analysis->state.cwd;
    analysis->state.cwd = NULL;
    if (!directory || (word_flags & (WORD_GLOB | WORD_BRACES)) ||
        (directory[0] == '~' && !analysis->state.home)) {
        return;
    }
    directory = expand(analysis, directory, word_flags);
    bool computed = strchr("~-+", directory[0]) || ((word_flags & WORD_EXPANDS) && strpbrk(directory, "$`"));
    if (!computed && (cwd || directory[0] == '/')) {
        cwd = path_join(analysis->arena, cwd ? cwd : "/", directory);
        size_t length = strlen(cwd);
        analysis->state.cwd = budget_spend(&analysis->budget, length) && length < PATH_MAX ? cwd : NULL;
    }
}

void note_assignment(struct analysis *analysis, const char *word) {
    size_t length = name_length(word);
    if (length == strlen("HOME") && starts_with(word, "HOME")) {
        analysis->state.home = NULL;
    }
    analysis->state.pwd_assigned |= length == strlen("PWD") && starts_with(word, "PWD");
}
