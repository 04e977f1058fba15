/* Sorts a command's arguments into options, their values and operands, as its entry in the tool table says.
 */
#pragma once

#include "policy/knowledge/tools.h"
#include "policy/shell/parse/syntax.h"

struct words {
    const struct word *items;
    size_t count;
};

struct argument {
    enum role role;
    const char *value;       /* an operand or an option's value; NULL for OPTION_EXEC */
    const struct word *word; /* the one that holds the value */
    struct words command;    /* for OPTION_EXEC */
};

struct arguments {
    struct argument *items; /* options without a value are not listed */
    size_t count;
    unsigned roles;    /* a bit for each role that was seen */
    bool uncertain;    /* an expansion may add options or shift the operands */
    struct words rest; /* from the operand that ended the program's own options */
};

/* `words` start with the program's name. */
struct arguments arguments_sort(struct arena *arena, const struct tool *tool, struct words words);

static inline bool arguments_have(const struct arguments *arguments, enum role role) {
    return arguments->roles & 1U << role;
}

/* The last argument in a role, or NULL. */
const struct argument *arguments_last(const struct arguments *arguments, enum role role);

struct words words_from(struct words words, size_t first);
/* Words that are literal and have no source. */
struct words words_of_argv(struct arena *arena, const char *const *argv);
const char **words_to_argv(struct arena *arena, struct words words);
