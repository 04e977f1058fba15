#include "policy/shell/spellings.h"

#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/shell/arguments.h"

/* The loader may run an interpreter that runs a script. */
enum { MAX_HOSTS = 3 };

static const char DASHED[] = "git-";

void spellings_add(struct spellings *list, struct arena *arena, const char *text) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->texts[i], text) == 0) {
            return;
        }
    }
    if (!list->texts) {
        list->texts = arena_grow(arena, NULL, 0, sizeof *list->texts);
    }
    list->texts[list->count++] = text;
    list->texts = arena_grow(arena, list->texts, list->count, sizeof *list->texts);
    list->texts[list->count] = NULL;
}

/* Joins the arguments plainly, and then with each kind of quote around those that need one. */
static void add_joined(struct spellings *list, struct arena *arena, const char *name,
                       const char *const *rest) {
    static const char needs_quotes[] = " \t\n\"'`$\\;&|<>()*?[#";
    size_t size = strlen(name) + 1;
    bool quotable = false;
    for (size_t i = 0; rest[i]; i++) {
        size += strlen(rest[i]) + 3;
        quotable = quotable || !rest[i][0] || strpbrk(rest[i], needs_quotes);
    }
    static const char quotes[][2] = {"", "'", "\""};
    for (size_t form = 0; form < (quotable ? COUNT(quotes) : 1); form++) {
        char *text = arena_alloc(arena, size);
        char *end = stpcpy(text, name);
        for (size_t i = 0; rest[i]; i++) {
            const char *quote = form && (!rest[i][0] || strpbrk(rest[i], needs_quotes)) ? quotes[form] : "";
            end = stpcpy(stpcpy(stpcpy(stpcpy(end, " "), quote), rest[i]), quote);
        }
        spellings_add(list, arena, text);
    }
}

/* Sorts an argv, and finds the part of it from the first operand on. */
static const char *const *sort_argv(struct arena *arena, const struct tool *tool, const char *const *argv,
                                    struct arguments *ret_arguments) {
    struct words words = words_of_argv(arena, argv);
    *ret_arguments = arguments_sort(arena, tool, words);
    return argv + words.count - ret_arguments->rest.count;
}

void spellings_add_call(struct spellings *list, struct arena *arena, const char *name,
                        const char *const *argv, bool strict) {
    const char *const *rest = argv + (argv[0] != NULL);
    add_joined(list, arena, name, rest);
    if (starts_with(name, DASHED)) {
        char *spaced = arena_strdup(arena, name);
        spaced[strlen(DASHED) - 1] = ' ';
        add_joined(list, arena, spaced, rest);
    }
    const struct tool *tool =
        rest[0] && strchr("-+", rest[0][0]) ? tool_find(path_basename(name)) : &UNKNOWN_TOOL;
    if (tool->operands == OPERANDS_SUBCOMMAND) {
        struct arguments arguments;
        rest = sort_argv(arena, tool, argv, &arguments);
        if (rest[0] && !(strict && arguments_have(&arguments, ROLE_UNKNOWN))) {
            add_joined(list, arena, name, rest);
        }
    }
}

const char *const *hosted_argv(struct arena *arena, const char *name, const char *const *argv) {
    const struct tool *tool = tool_find(name);
    if (tool->operands != OPERANDS_SCRIPT && tool->operands != OPERANDS_SHELL &&
        !(tool->traits & TOOL_LOADER)) {
        return NULL;
    }
    struct arguments arguments;
    const char *const *rest = sort_argv(arena, tool, argv, &arguments);
    const struct argument *module = arguments_last(&arguments, OPTION_MODULE);
    if (module) {
        const char **hosted = arena_alloc(arena, (arguments.rest.count + 2) * sizeof *hosted);
        hosted[0] = module->value;
        memcpy(hosted + 1, rest, arguments.rest.count * sizeof *hosted);
        return hosted;
    }
    bool is_inline = arguments_have(&arguments, OPTION_SCRIPT) || arguments_have(&arguments, OPTION_INLINE);
    return rest[0] && !is_inline ? rest : NULL;
}

/* The length of the name that a file is installed under: npm for bin/npm-cli.js, python3 for python3.11. */
static size_t installed_length(const char *program) {
    static const char suffixes[][8] = {"-cli.js", ".js", ".cjs", ".mjs"};
    const char *name = path_basename(program);
    for (size_t i = 0; name != program && i < COUNT(suffixes); i++) {
        if (ends_with(name, suffixes[i]) && strstr(program, "/bin/")) {
            return strlen(name) - strlen(suffixes[i]);
        }
    }
    return tool_name_length(name);
}

void spellings_add_suspects(struct spellings *list, struct arena *arena, const char *program,
                            const char *const *argv) {
    for (int hosts = 0; program && hosts <= MAX_HOSTS; hosts++) {
        const char *name = path_basename(program);
        size_t length = installed_length(program);
        spellings_add_call(list, arena, program, argv, false);
        if (name != program) {
            spellings_add_call(list, arena, name, argv, false);
        }
        if (name[length]) {
            spellings_add_call(list, arena, arena_strndup(arena, name, length), argv, false);
        }
        argv = hosted_argv(arena, name, argv);
        program = argv ? argv[0] : NULL;
    }
}

const char *subcommand_of_call(struct arena *arena, const char *name, const char *const *argv) {
    if (starts_with(name, DASHED)) {
        return name + strlen(DASHED);
    }
    struct arguments arguments;
    const char *const *rest = sort_argv(arena, tool_find(name), argv, &arguments);
    return rest[0] ? rest[0] : "";
}
