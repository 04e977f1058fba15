/* Commands that start other commands. */
#include <string.h>

#include "policy/base/path.h"
#include "policy/shell/analysis.h"

/* What became known about the commands behind a wrapper. */
struct outcome {
    bool started;
    const char *floor;
};

/* Text that is computed is still read, since a rule may already match what is there. */
static struct outcome run_text(struct analysis *analysis, const char *text, unsigned flags) {
    bool computed = flags & WORD_COMPUTED;
    size_t before = analysis->script->command_count;
    analysis->guessing |= computed;
    analysis->inexact |= analysis->placeholder && strstr(text, analysis->placeholder);
    bool parsed = analyse_text(analysis, text);
    return (struct outcome){.started = analysis->script->command_count > before,
                            .floor = computed || !parsed ? FLOOR_OPAQUE : NULL};
}

static struct outcome run_words(struct analysis *analysis, const struct invocation *call,
                                struct words words) {
    unsigned flags = 0;
    text_clear(&analysis->scratch);
    size_t count = 0;
    bool has_inputs = call->tool->traits & TOOL_FILLS;
    for (; count < words.count && !(has_inputs && starts_with(words.items[count].value, ":::")); count++) {
        text_add(&analysis->scratch, count ? " " : "");
        text_add(&analysis->scratch, words.items[count].value);
        flags |= words.items[count].flags;
    }
    struct outcome outcome =
        run_text(analysis, arena_strdup(analysis->arena, text_string(&analysis->scratch)), flags);
    analysis->inexact |= analysis->placeholder && !has_inputs; /* xargs adds to the text */
    /* Without a command, each line of input is one. */
    return has_inputs && !count ? (struct outcome){.floor = FLOOR_INDIRECT} : outcome;
}

static struct outcome run_command(struct analysis *analysis, const struct invocation *call,
                                  struct words words) {
    bool computed = false;
    while (words.count && (call->tool->traits & TOOL_ASSIGNS) && strchr(words.items[0].value, '=')) {
        const struct word *word = &words.items[0];
        computed |= (word->flags & WORD_SPLITS) || word->value[name_length(word->value)] != '=';
        words = words_from(words, 1);
    }
    if (words.count) {
        /* "$HOME/bin/x" is as well known as ~/bin/x, but "$X" may be an option or any program. */
        const struct word *program = &words.items[0];
        computed |= (program->flags & WORD_COMPUTED) && strpbrk(path_basename(program->value), "$`*?[{)");
        computed |= analysis->placeholder && strstr(program->value, analysis->placeholder);
        analyse_command(analysis, words, call->input);
    } else {
        /* In `xargs env`, the input names the program. */
        computed |= analysis->placeholder && !(call->tool->traits & TOOL_FILLS);
    }
    return (struct outcome){.started = words.count > 0, .floor = computed ? FLOOR_INDIRECT : NULL};
}

static struct outcome run_shell(struct analysis *analysis, const struct invocation *call) {
    struct words rest = call->arguments.rest;
    if (arguments_have(&call->arguments, OPTION_INLINE)) {
        for (const char *list = call->tool->foreign; rest.count && list;) {
            analysis->inexact |= strstr(rest.items[0].value, next_word(analysis->arena, &list)) != NULL;
        }
        return rest.count ? run_text(analysis, rest.items[0].value, rest.items[0].flags)
                          : (struct outcome){.floor = FLOOR_OPAQUE};
    }
    if (call->input && !rest.count) {
        analysis->guessing = true;
        run_text(analysis, call->input->value, call->input->flags);
    }
    return (struct outcome){0};
}

static struct outcome run_operands(struct analysis *analysis, const struct invocation *call) {
    struct words rest = call->arguments.rest;
    enum operands operands = call->tool->operands;
    const struct argument *payload = arguments_last(&call->arguments, OPTION_PAYLOAD);
    if (payload) {
        struct outcome outcome = run_text(analysis, payload->value, payload->word->flags);
        outcome.floor = rest.count ? FLOOR_OPAQUE : outcome.floor;
        return outcome;
    }
    if (operands == OPERANDS_COMMAND) {
        return run_command(analysis, call, rest);
    }
    if (operands == OPERANDS_SHELL) {
        return run_shell(analysis, call);
    }
    if (operands == OPERANDS_WORDS) {
        return run_words(analysis, call, rest);
    }
    if (operands == OPERANDS_HANDLER && rest.count) {
        return run_text(analysis, rest.items[0].value, rest.items[0].flags);
    }
    return (struct outcome){0};
}

/* find and fd start commands from among their options. */
static struct outcome run_options(struct analysis *analysis, const struct invocation *call) {
    struct outcome outcome = {0};
    for (size_t i = 0; i < call->arguments.count; i++) {
        const struct argument *argument = &call->arguments.items[i];
        if (argument->role == OPTION_EXEC && run_command(analysis, call, argument->command).floor) {
            outcome.floor = FLOOR_INDIRECT;
        }
    }
    return outcome;
}

static void prepare(struct analysis *analysis, const struct invocation *call) {
    const struct argument *directory = arguments_last(&call->arguments, OPTION_DIRECTORY);
    if (directory) {
        enter_directory(analysis, directory->value, directory->word->flags);
    }
    if (call->tool->traits & TOOL_FILLS) {
        const struct argument *placeholder = arguments_last(&call->arguments, OPTION_PLACEHOLDER);
        placeholder = placeholder ? placeholder : arguments_last(&call->arguments, OPTION_ATTACHED);
        analysis->placeholder = placeholder ? placeholder->value : "{}";
    }
}

static bool starts_something(const struct invocation *call) {
    const struct arguments *arguments = &call->arguments;
    return !arguments_have(arguments, OPTION_INERT) &&
           (call->tool->operands >= OPERANDS_SHELL || arguments_have(arguments, OPTION_EXEC) ||
            arguments_have(arguments, OPTION_PAYLOAD));
}

void analyse_wrapped(struct analysis *analysis, const struct invocation *call, size_t index) {
    if (!starts_something(call)) {
        return;
    }
    const struct arguments *arguments = &call->arguments;
    unsigned traits = call->tool->traits;
    bool from_options = arguments_have(arguments, OPTION_EXEC);
    /* Where the wrapper is judged as any other command, what it starts only has to pass specific rules. */
    bool relied_on = from_options || (traits & (TOOL_TRANSPARENT | TOOL_FLOOR));
    struct analysis before = *analysis;
    analysis->guessing |= !relied_on;
    analysis->inexact = false;
    prepare(analysis, call);
    struct outcome outcome = from_options ? run_options(analysis, call) : run_operands(analysis, call);

    bool unsure = outcome.started && (arguments->uncertain || arguments_have(arguments, ROLE_UNKNOWN));
    const char *floor = !outcome.floor && (unsure || (traits & TOOL_FLOOR)) ? FLOOR_INDIRECT : outcome.floor;
    struct shell_command *command = &analysis->script->commands[index];
    command->floor = relied_on ? floor : NULL;
    command->specific_only |=
        (traits & TOOL_TRANSPARENT) && call->standard && outcome.started && !floor && !analysis->inexact;

    analysis->guessing = before.guessing;
    analysis->placeholder = before.placeholder;
    analysis->inexact |= before.inexact;
    if (!(traits & TOOL_SAME_SHELL)) {
        analysis->state = before.state;
    }
}

const char *shell_payload(const char *const *argv) {
    const struct tool *tool =
        argv[0] ? tool_find(path_basename(argv[0] + (argv[0][0] == '-'))) : &UNKNOWN_TOOL;
    if (tool->operands != OPERANDS_SHELL) {
        return NULL;
    }
    struct arena arena = {0};
    struct arguments arguments = arguments_sort(&arena, tool, words_of_argv(&arena, argv));
    bool has_text = arguments_have(&arguments, OPTION_INLINE) && arguments.rest.count;
    const char *text = has_text ? arguments.rest.items[0].value : NULL;
    arena_free(&arena);
    return text;
}
