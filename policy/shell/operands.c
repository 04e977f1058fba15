/* Which of a command's arguments may be paths, and whether they are read or written. */
#include <string.h>

#include "policy/base/path.h"
#include "policy/knowledge/effects.h"
#include "policy/shell/analysis.h"

enum { USE_UNKNOWN = USE_BOTH | USE_GUESSED };

/* Matches --name, --name=value, and a short option anywhere in a cluster. */
static bool gives_option(const char *word, const char *option) {
    if (option[0] == '-' && option[1] && option[1] != '-' && !option[2]) {
        return word[0] == '-' && word[1] != '-' && strchr(word + 1, option[1]);
    }
    return starts_with(word, option) && strchr("=", word[strlen(option)]);
}

static bool is_voided(const struct command_effects *effects, struct words words) {
    for (const char *const *option = effects->unless_options; *option; option++) {
        for (size_t i = 1; i < words.count; i++) {
            const struct word *word = &words.items[i];
            bool computed = (word->flags & WORD_SPLITS) ||
                            ((word->flags & WORD_EXPANDS) && strchr("$`-", word->value[0]));
            if (computed || gives_option(word->value, *option)) {
                return true;
            }
        }
    }
    return false;
}

static const struct command_effects *subcommand_of(const struct command_effects *effects, struct words rest) {
    for (size_t i = 0; rest.count && i < effects->subcommand_count; i++) {
        if (strcmp(effects->subcommands[i].name, rest.items[0].value) == 0) {
            return &effects->subcommands[i];
        }
    }
    return NULL;
}

/* The use that `commandEffects` declares, or -1. The deepest subcommand that declares one decides. */
static int declared_use(const struct analysis *analysis, const struct invocation *call) {
    const struct shell_context *context = analysis->context;
    if (!context->effects || !call->standard) {
        return -1;
    }
    const char *name = path_basename(call->words.items[0].value);
    struct words rest =
        call->tool->operands == OPERANDS_SUBCOMMAND ? call->arguments.rest : words_from(call->words, 1);
    int use = -1;
    for (const struct command_effects *effects = context->effects(context->policy, name); effects;
         effects = subcommand_of(effects, rest), rest = words_from(rest, 1)) {
        if (is_voided(effects, call->words)) {
            return USE_UNKNOWN;
        }
        use = effects->declared ? (int)effects->access : use;
    }
    return use;
}

static unsigned known_use(const struct invocation *call) {
    enum operands operands = call->tool->operands;
    unsigned traits = call->tool->traits;
    if (!call->standard) {
        return USE_UNKNOWN;
    }
    if (operands == OPERANDS_CHANGED || arguments_have(&call->arguments, OPTION_MUTATES)) {
        return USE_BOTH | USE_OPERAND;
    }
    if (traits & TOOL_ONLY_FINDS) {
        return ACCESS_READ | USE_OPERAND | USE_ONLY_FOUND;
    }
    if (operands == OPERANDS_READ) {
        return call->arguments.uncertain && call->tool->options[OPTION_MUTATES] ? USE_UNKNOWN
                                                                                : ACCESS_READ | USE_OPERAND;
    }
    if (operands == OPERANDS_LAST_CHANGED) {
        return USE_UNKNOWN | USE_OPERAND;
    }
    return operands == OPERANDS_NONE || operands == OPERANDS_NAMED ? 0 : USE_UNKNOWN;
}

static unsigned option_use(enum role role, unsigned operand_use) {
    if (role == OPTION_READ || role == OPTION_SCRIPT_FILE) {
        return ACCESS_READ | USE_OPERAND;
    }
    if (role == OPTION_WRITE) {
        return ACCESS_WRITE | USE_OPERAND;
    }
    return role == ROLE_UNKNOWN || role == OPTION_DIRECTORY ? operand_use & ~(unsigned)USE_OPERAND : 0;
}

/* pi-permission-system takes any whole word for a path, other than a pattern or an inline script. */
static bool is_mention(const struct tool *tool, const struct argument *argument) {
    return (argument->role == ROLE_OPERAND || argument->role == OPTION_TEXT) &&
           argument->value == argument->word->value && argument->value[0] != '-' &&
           !(tool->traits & TOOL_MENTIONS_NOTHING);
}

static void note_argument(struct analysis *analysis, const struct invocation *call,
                          const struct argument *argument, unsigned use) {
    struct shell_script *script = analysis->script;
    size_t index = script->path_count;
    note_path(analysis, argument->value, argument->word->flags, use);
    for (size_t i = index; call->standard && i < script->path_count; i++) {
        script->paths[i].change = call->tool->change;
    }
    if (script->path_count > index && script->paths[index].typed == argument->word->value) {
        script->paths[index].word = (size_t)(argument->word - call->first);
    }
}

static void note_arguments(struct analysis *analysis, const struct invocation *call, int declared) {
    const struct arguments *arguments = &call->arguments;
    const struct tool *tool = call->tool;
    unsigned operand_use = declared >= 0 ? (unsigned)declared : known_use(call);
    bool scripted = arguments_have(arguments, OPTION_SCRIPT) ||
                    arguments_have(arguments, OPTION_SCRIPT_FILE) || arguments_have(arguments, OPTION_INERT);
    size_t leading = scripted || (tool->traits & TOOL_LEADING_FILE) ? 0 : tool->leading;
    bool has_target = tool->operands == OPERANDS_LAST_CHANGED && !arguments_have(arguments, OPTION_WRITE);
    const struct argument *target = has_target ? arguments_last(arguments, ROLE_OPERAND) : NULL;
    for (size_t i = 0; declared && i < arguments->count; i++) {
        const struct argument *argument = &arguments->items[i];
        unsigned use = option_use(argument->role, operand_use);
        if (argument->role == ROLE_OPERAND && leading) {
            /* BSD's `sed -i ''` gives a suffix first. */
            leading -= argument->value[0] || !arguments_have(arguments, OPTION_MUTATES);
        } else if (argument->role == ROLE_OPERAND && strcmp(argument->value, "-") != 0) {
            use = argument == target ? operand_use & ~(unsigned)USE_GUESSED : operand_use;
        }
        if (use || is_mention(tool, argument)) {
            note_argument(analysis, call, argument, use ? use : USE_MENTION);
        }
    }
}

/* Reads the words after a subcommand or a script's name as a call of their own. */
static void note_rest(struct analysis *analysis, const struct invocation *call, struct words words,
                      const struct tool *tool, int declared) {
    struct invocation inner = {
        .words = words, .first = call->first, .tool = tool, .standard = call->standard};
    inner.arguments = arguments_sort(analysis->arena, tool, words);
    const char *cwd = analysis->state.cwd;
    for (size_t i = 0; i < call->arguments.count; i++) {
        const struct argument *argument = &call->arguments.items[i];
        if (argument->role == OPTION_DIRECTORY) {
            enter_directory(analysis, argument->value, argument->word->flags);
        }
    }
    note_arguments(analysis, &inner, declared);
    analysis->state.cwd = cwd;
}

void analyse_operands(struct analysis *analysis, const struct invocation *call) {
    int declared = declared_use(analysis, call);
    note_arguments(analysis, call, declared);
    struct words rest = call->arguments.rest;
    enum operands operands = call->tool->operands;
    if (!rest.count) {
        return;
    }
    if (operands == OPERANDS_SUBCOMMAND) {
        const char *name = path_basename(call->words.items[0].value);
        note_rest(analysis, call, rest, tool_find_subcommand(name, rest.items[0].value), declared);
    } else if (operands == OPERANDS_SHELL && arguments_have(&call->arguments, OPTION_INLINE)) {
        note_rest(analysis, call, rest, &UNKNOWN_TOOL, declared);
    } else if (operands == OPERANDS_SCRIPT || operands == OPERANDS_SHELL) {
        /* The word before takes the place of a program's name, so that the script is an argument. */
        note_rest(analysis, call, (struct words){rest.items - 1, rest.count + 1}, &UNKNOWN_TOOL, declared);
    }
}
