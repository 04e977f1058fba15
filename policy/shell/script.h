/* What a piece of shell text runs and names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/arena.h"

struct shell_command {
    const char *text;        /* as typed, without leading assignments and redirects */
    const char *program;     /* the first word, unquoted, with any directory */
    const char *const *argv; /* unquoted words, NULL-terminated; expansions stay as typed */
};

struct shell_path {
    const char *typed;
    unsigned access;
};

struct shell_script {
    bool parsed;
    /*
     * Nothing in the text is computed or defined: only simple commands joined by lists, pipelines and
     * redirects, with no assignment, no expansion other than globs and ~, and no substitution.
     */
    bool literal;
    bool has_globs;
    struct shell_command *commands; /* wrappers and what they wrap alike */
    size_t command_count;
    struct shell_path *paths;
    size_t path_count;
};

/* Reads text without a policy or a look at the disk. */
const struct shell_script *shell_read(struct arena *arena, const char *text);
/* The text that a `sh -c` argv will run, or NULL if argv is something else. */
const char *shell_payload(const char *const *argv);

/* The pattern that an approval of this command's text would grant: `git push *` for `git push origin`. */
const char *shell_suggest(struct arena *arena, const char *text);
/*
 * The texts that stand for a started program when patterns are matched, NULL-terminated. With `trusted`,
 * only those that the real `file` vouches for: use it when a match grants something.
 */
const char *const *shell_spellings(struct arena *arena, const char *file, const char *const *argv,
                                   bool trusted);
