/*
 * What the parts of the parser share. It descends over characters, with no separate lexer, since the meaning
 * of a character in bash depends on where the grammar stands. It never goes back over text.
 */
#pragma once

#include "policy/base/text.h"
#include "policy/shell/parse/syntax.h"

struct heredoc;

struct parser {
    struct arena *arena;
    struct budget *budget;
    const char *at; /* after a failure, an empty string: every loop then ends by itself */
    bool failed;
    bool in_substitution;
    const char *timed;       /* where the command after a reserved `time` starts, until it is read */
    struct node *host;       /* takes the substitutions that are found */
    struct text *values;     /* a stack of the words being unquoted */
    struct heredoc *pending; /* whose bodies start at the next newline */
    size_t pending_count;
};

/* scan.c */
void fail(struct parser *parser);
/* One level deeper. Call budget_leave afterwards, whatever happened. */
void descend(struct parser *parser);
void spend(struct parser *parser, size_t bytes);
/* A parser for text that is cut out of this one's: backquotes and heredoc bodies. */
struct parser parser_for(const struct parser *parser, const char *text);
struct node *add_node(struct parser *parser, struct node *parent, enum node_kind kind);
const char *past_continuations(const char *at);
/* The end of `token` if it stands at `at`, perhaps broken by line continuations; else NULL. */
const char *match(const char *at, const char *token);
/* The same for a token that must be a whole word. */
const char *match_word(const char *at, const char *word);
bool at_word(const char *at);
/* Skips blanks and a comment, and returns the next character. */
char skip_blanks(struct parser *parser);
/* Skips newlines too, reading the heredocs that start there. */
char skip_lines(struct parser *parser);
bool accept_token(struct parser *parser, const char *token);
bool accept_word(struct parser *parser, const char *word);
void expect_token(struct parser *parser, const char *token);
void expect_word(struct parser *parser, const char *word);

/* word.c */
enum word_place {
    PLACE_ARGUMENT,
    PLACE_COMMAND,     /* may be an assignment, with blanks in a subscript or with an array */
    PLACE_DECLARATION, /* may assign an array */
    PLACE_ELEMENT,     /* in an array: may start with a subscript */
    PLACE_REGEX,       /* after =~ */
};

/* Fails if no word stands here. */
struct word parse_word(struct parser *parser, enum word_place place);
bool is_assignment(const struct word *word);
/* Reads from after an opening double quote, adding the value to parser->values. Returns word flags. */
unsigned scan_double_quoted(struct parser *parser);

/* expansion.c */
/* Passes the expansion that starts here with $, ` or, unquoted, <( or >(. False if there is none. */
bool scan_expansion(struct parser *parser, bool quoted);
/* Passes text up to and including the `close` that balances an `open` already read. */
void scan_balanced(struct parser *parser, char open, char close, bool quoted);
/* Passes ((...)) if that is what stands here, rather than two subshells. */
bool scan_arithmetic(struct parser *parser);
/* Passes all remaining text, in which only expansions are special. Tells whether it had any. */
bool scan_expanded_text(struct parser *parser);

/* ansi.c */
/* The closing quote of a $'...' whose content starts at `at`, or the end of the text. */
const char *ansi_end(const char *at);
void ansi_decode(struct text *value, const char *at, const char *end);

/* redirect.c */
/* Reads a redirect into `node` if one stands here. */
bool parse_redirect(struct parser *parser, struct node *node);
void read_heredocs(struct parser *parser);

/* condition.c */
/* Reads from after [[ to after ]]. */
void parse_condition(struct parser *parser);

/* compound.c */
/* Reads a compound command and its redirects if one starts here. */
bool parse_compound(struct parser *parser, struct node *parent);
bool at_compound(const char *at);

/* list.c */
/* Reads commands up to a token that cannot start one. Tells whether there were any. */
bool parse_list(struct parser *parser, struct node *parent);
/* Reads all of the text. */
void parse_program(struct parser *parser, struct node *parent);
