#include "policy/shell/arguments.h"

#include <string.h>

#include "policy/base/text.h"

struct sorter {
    struct arena *arena;
    const struct tool *tool;
    struct words words;
    size_t next;
    struct arguments result;
};

static enum role role_of(const struct tool *tool, const char *option, size_t length) {
    char name[32] = "";
    if (length >= sizeof name) {
        return ROLE_UNKNOWN;
    }
    memcpy(name, option, length);
    for (enum role role = 0; role < OPTION_ROLES; role++) {
        if (tool->options[role] && word_in(name, tool->options[role])) {
            return role;
        }
    }
    return ROLE_UNKNOWN;
}

static void add(struct sorter *sorter, struct argument argument) {
    ARENA_PUSH(sorter->arena, sorter->result.items, sorter->result.count, argument);
}

static const struct word *take_word(struct sorter *sorter) {
    const struct word *word = &sorter->words.items[sorter->next++];
    bool is_positional = sorter->tool->operands >= OPERANDS_SUBCOMMAND;
    sorter->result.uncertain |=
        (word->flags & (is_positional ? WORD_SPLITS | WORD_GLOB | WORD_BRACES : WORD_SPLITS)) != 0;
    return word;
}

static void take_command(struct sorter *sorter) {
    struct words command = words_from(sorter->words, sorter->next);
    size_t count = 0;
    for (const char *before = ""; count < command.count; before = command.items[count++].value) {
        const char *value = command.items[count].value;
        if (strcmp(value, ";") == 0 || (strcmp(value, "+") == 0 && strcmp(before, "{}") == 0)) {
            break;
        }
    }
    sorter->next += count + (count < command.count);
    add(sorter, (struct argument){.role = OPTION_EXEC, .command = {command.items, count}});
}

/* `attached` is the value in the option's own word, or NULL. */
static void take_option(struct sorter *sorter, enum role role, const struct word *word,
                        const char *attached) {
    sorter->result.roles |= 1U << role;
    if (role == OPTION_EXEC) {
        take_command(sorter);
    } else if (attached) {
        add(sorter, (struct argument){.role = role, .value = attached, .word = word});
    } else if (role >= OPTION_TEXT && role < OPTION_ROLES && sorter->next < sorter->words.count) {
        word = take_word(sorter);
        add(sorter, (struct argument){.role = role, .value = word->value, .word = word});
    }
}

static void take_letters(struct sorter *sorter, const struct word *word) {
    for (const char *at = word->value + 1; *at; at++) {
        enum role role = role_of(sorter->tool, (char[]){'-', *at}, 2);
        bool has_value =
            role != OPTION_FLAG && role != OPTION_INERT && role != OPTION_INLINE && role != ROLE_UNKNOWN;
        /* A shell takes the value of -o from the next word, and goes on with the letters. */
        has_value &= sorter->tool->operands != OPERANDS_SHELL;
        take_option(sorter, role, word, has_value && at[1] ? at + 1 : NULL);
        if (has_value) {
            return;
        }
    }
}

static void take_options(struct sorter *sorter, const struct word *word) {
    const char *value = word->value;
    bool is_long = value[1] == '-';
    if (!is_long && sorter->tool == &UNKNOWN_TOOL) {
        return;
    }
    const char *equals = is_long ? strchr(value, '=') : NULL;
    enum role role = role_of(sorter->tool, value, equals ? (size_t)(equals - value) : strlen(value));
    if (is_long || role != ROLE_UNKNOWN || (sorter->tool->traits & TOOL_WHOLE_OPTIONS)) {
        take_option(sorter, role, word, equals ? equals + 1 : NULL);
    } else {
        take_letters(sorter, word);
    }
}

static bool is_option(const struct tool *tool, const char *value) {
    if (value[0] == '+') { /* sh +e, cargo +nightly */
        return value[1] && (tool->operands == OPERANDS_SHELL || tool->operands == OPERANDS_SUBCOMMAND);
    }
    return value[0] == '-' && (value[1] || role_of(tool, "-", 1) == OPTION_FLAG);
}

static void take_operand(struct sorter *sorter) {
    const struct word *word = take_word(sorter);
    const char *equals = sorter->tool->operands == OPERANDS_NAMED ? strchr(word->value, '=') : NULL;
    enum role role =
        equals ? role_of(sorter->tool, word->value, (size_t)(equals - word->value)) : ROLE_OPERAND;
    take_option(sorter, role, word, equals ? equals + 1 : word->value);
}

struct arguments arguments_sort(struct arena *arena, const struct tool *tool, struct words words) {
    struct sorter sorter = {.arena = arena, .tool = tool, .words = words, .next = 1};
    bool ends_at_operand = tool->operands >= OPERANDS_SUBCOMMAND;
    bool options_ended = false;
    size_t operands = 0;
    while (sorter.next < words.count && !arguments_have(&sorter.result, OPTION_MODULE)) {
        const struct word *word = &words.items[sorter.next];
        if (!options_ended && strcmp(word->value, "--") == 0) {
            options_ended = !(tool->traits & TOOL_WHOLE_OPTIONS);
            sorter.next++;
        } else if (!options_ended && is_option(tool, word->value)) {
            take_word(&sorter);
            if (word->value[0] == '-' || tool->operands == OPERANDS_SHELL) {
                take_options(&sorter, word);
            }
        } else if (ends_at_operand && operands++ == tool->leading) {
            break;
        } else {
            sorter.result.uncertain |= ends_at_operand && (word->flags & WORD_COMPUTED);
            take_operand(&sorter);
        }
    }
    sorter.result.rest = words_from(words, sorter.next);
    return sorter.result;
}

const struct argument *arguments_last(const struct arguments *arguments, enum role role) {
    for (size_t i = arguments_have(arguments, role) ? arguments->count : 0; i-- > 0;) {
        if (arguments->items[i].role == role) {
            return &arguments->items[i];
        }
    }
    return NULL;
}

struct words words_from(struct words words, size_t first) {
    return first < words.count ? (struct words){words.items + first, words.count - first} : (struct words){0};
}

struct words words_of_argv(struct arena *arena, const char *const *argv) {
    size_t count = 0;
    while (argv[count]) {
        count++;
    }
    struct word *items = arena_alloc(arena, count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i] = (struct word){.value = argv[i], .flags = WORD_QUOTED | WORD_DETACHED};
    }
    return (struct words){items, count};
}

const char **words_to_argv(struct arena *arena, struct words words) {
    const char **argv = arena_alloc(arena, (words.count + 1) * sizeof *argv);
    for (size_t i = 0; i < words.count; i++) {
        argv[i] = words.items[i].value;
    }
    return argv;
}
