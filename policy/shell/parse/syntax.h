/* Bash's grammar, reduced to what decides which commands run and with which words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/arena.h"

enum {
    WORD_QUOTED = 1 << 0,   /* some part is quoted or escaped */
    WORD_EXPANDS = 1 << 1,  /* holds a parameter, a substitution or arithmetic */
    WORD_SPLITS = 1 << 2,   /* and it may become any number of words */
    WORD_GLOB = 1 << 3,     /* an unquoted pattern */
    WORD_BRACES = 1 << 4,   /* an unquoted {a,b} or {1..3} */
    WORD_DETACHED = 1 << 5, /* its source does not follow that of the word before it */
    WORD_COMPUTED = WORD_EXPANDS | WORD_GLOB | WORD_BRACES,
};

struct word {
    const char *value;  /* without quotes; expansions stay as typed */
    const char *source; /* not terminated */
    unsigned length;    /* of the source */
    unsigned flags;
};

enum redirect_kind { REDIRECT_READ, REDIRECT_WRITE, REDIRECT_BOTH, REDIRECT_TEXT, REDIRECT_DESCRIPTOR };

struct redirect {
    enum redirect_kind kind;
    struct word target; /* for REDIRECT_TEXT, a heredoc's body or a here-string */
};

enum node_kind {
    NODE_COMMAND,  /* a simple command */
    NODE_TEST,     /* [[ ]] or (( )) */
    NODE_SEQUENCE, /* its children run in this shell */
    NODE_BRANCH,   /* the same, but they may not run: control flow and function bodies */
};

struct node {
    enum node_kind kind;
    bool subshell;
    struct word *words; /* a command's words, assignments first; a test's; a loop's variable and list */
    size_t word_count;
    size_t assignment_count;
    const char *source; /* of a command or a test, redirects included */
    size_t length;
    struct redirect *redirects;
    size_t redirect_count;
    struct node *children; /* of a command or a test: its substitutions */
    struct node *last_child;
    struct node *next;
};

/* Bounds the work on one text, the payloads in it included. */
struct budget {
    size_t bytes;
    unsigned words;
    unsigned depth;
    bool exceeded;
};

struct budget budget_for(size_t length);
/* All return false once a limit is passed. Every budget_enter needs a budget_leave. */
bool budget_spend(struct budget *budget, size_t bytes);
bool budget_count_word(struct budget *budget);
bool budget_enter(struct budget *budget);
void budget_leave(struct budget *budget);

struct syntax {
    struct node *root; /* after an error, what came before it */
    bool valid;
};

struct syntax syntax_parse(struct arena *arena, const char *text, struct budget *budget);

/* The length of the variable name that starts `text`, or 0. */
size_t name_length(const char *text);
