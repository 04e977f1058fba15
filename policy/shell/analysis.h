/* What the walk over a syntax tree shares with the parts that read one command. */
#pragma once

#include "policy/base/text.h"
#include "policy/rules/ruling.h"
#include "policy/shell/arguments.h"
#include "policy/shell/script.h"

/* What a subshell inherits and cannot hand back. */
struct shell_state {
    const char *cwd;  /* NULL once it is unknown */
    const char *home; /* NULL once HOME is assigned */
    bool pwd_assigned;
};

struct analysis {
    struct arena *arena;
    const struct shell_context *context;
    struct shell_script *script;
    struct budget budget;
    struct shell_state state;
    struct text scratch;
    bool guessing;           /* the commands being read may not be what runs */
    const char *placeholder; /* what an enclosing xargs or find replaces with its input, or NULL */
    bool inexact;            /* more may run than was read: input is filled in, or the shell is not bash */
};

/* One simple command. */
struct invocation {
    struct words words;
    const struct tool *tool;
    const struct word *first; /* the program of the whole command, if `words` are its tail */
    bool standard;            /* the program is surely the one that `tool` describes */
    struct arguments arguments;
    const struct word *input; /* a heredoc or here-string, or NULL */
};

/* script.c */
/* Returns whether the text parsed. */
bool analyse_text(struct analysis *analysis, const char *text);
void analyse_command(struct analysis *analysis, struct words words, const struct word *input);

/* wrappers.c */
/* Reads what a call starts, and settles how the call itself, command number `index`, is judged. */
void analyse_wrapped(struct analysis *analysis, const struct invocation *call, size_t index);

/* operands.c */
void analyse_operands(struct analysis *analysis, const struct invocation *call);

/* paths.c */
enum {
    USE_GUESSED = 1 << 8,     /* nothing is known of the program */
    USE_SURE = 1 << 9,        /* a redirect's target */
    USE_OPERAND = 1 << 10,    /* the program takes a file here, so the word is no sentence or regex */
    USE_AS_TEXT = 1 << 11,    /* the program opens nothing by this word */
    USE_ONLY_FOUND = 1 << 12, /* it only looks the name up */
    USE_MENTION = ACCESS_READ | USE_AS_TEXT,
    USE_BOTH = ACCESS_READ | ACCESS_WRITE,
};
/* Notes a word that may be a path. `use` holds access bits and the flags above. */
void note_path(struct analysis *analysis, const char *value, unsigned word_flags, unsigned use);
/* Follows a cd. A NULL `directory` is one that cannot be known. */
void enter_directory(struct analysis *analysis, const char *directory, unsigned word_flags);
/* Notes a NAME or NAME=value that sets a variable. */
void note_assignment(struct analysis *analysis, const char *word);
