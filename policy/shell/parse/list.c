/* Lists, pipelines, simple commands and functions. */
#include <string.h>

#include "policy/shell/parse/parser.h"

/* The builtins whose arguments may assign arrays. */
#define DECLARATIONS "alias declare eval export let local readonly typeset"

static bool at_closing_word(const char *at) {
    static const char words[][5] = {"then", "else", "elif", "fi", "do", "done", "esac", "}", "in", "]]"};
    for (size_t i = 0; i < COUNT(words); i++) {
        if (*at == words[i][0] && match_word(at, words[i])) {
            return true;
        }
    }
    return false;
}

/* Without extglob, `!(x)` runs x. With it, it names a program by a pattern, which nobody does. */
static bool at_negation(const char *at) {
    return *at == '!' && match_word(at, "!");
}

static void parse_function_body(struct parser *parser, struct node *node) {
    *node = (struct node){.kind = NODE_BRANCH};
    skip_lines(parser);
    if (!parse_compound(parser, node)) {
        fail(parser);
    }
}

static void parse_function(struct parser *parser, struct node *node) {
    parse_word(parser, PLACE_ARGUMENT);
    skip_blanks(parser);
    const char *parenthesis = parser->at;
    if (accept_token(parser, "(") && !accept_token(parser, ")")) {
        parser->at = parenthesis; /* it opens the body */
    }
    parse_function_body(parser, node);
}

/* Adds a word, and returns the place of the next one. */
static enum word_place add_word(struct parser *parser, struct node *node, enum word_place place,
                                struct word word) {
    bool assigns = place == PLACE_COMMAND && is_assignment(&word);
    node->assignment_count += assigns && node->assignment_count == node->word_count;
    ARENA_PUSH(parser->arena, node->words, node->word_count, word);
    if (place != PLACE_COMMAND || assigns || (parser->timed && word.source < parser->timed)) {
        return place;
    }
    return !word.flags && word_in(word.value, DECLARATIONS) ? PLACE_DECLARATION : PLACE_ARGUMENT;
}

static void parse_words(struct parser *parser, struct node *node) {
    enum word_place place = PLACE_COMMAND;
    bool detached = false;
    bool interrupted = false;
    for (;;) {
        if (parse_redirect(parser, node)) {
            detached = true;
            interrupted = node->word_count > 0 &&
                          !(parser->timed && node->words[node->word_count - 1].source < parser->timed);
        } else if (at_word(parser->at)) {
            /* After a word and a redirect, bash still sees assignments but no longer reads them specially. */
            struct word word = parse_word(parser, interrupted ? PLACE_ARGUMENT : place);
            if (parser->failed) {
                return;
            }
            word.flags |= detached ? WORD_DETACHED : 0;
            place = add_word(parser, node, place, word);
            detached = false;
        } else {
            return;
        }
        node->length = parser->failed ? node->length : (size_t)(parser->at - node->source);
    }
}

/* A function definition starts like a simple command. */
static void parse_simple(struct parser *parser, struct node *node) {
    node->source = parser->at;
    if (at_closing_word(parser->at) || at_negation(parser->at)) {
        fail(parser);
    }
    parse_words(parser, node);
    parser->timed = NULL;
    if (!node->length) {
        fail(parser);
    } else if (node->word_count == 1 && !node->assignment_count && !node->redirects &&
               accept_token(parser, "(")) {
        expect_token(parser, ")");
        parse_function_body(parser, node);
    }
}

static void skip_coprocess_name(struct parser *parser) {
    skip_blanks(parser);
    const char *start = parser->at;
    if (at_compound(start) || !name_length(start) || at_word(start + name_length(start))) {
        return;
    }
    parser->at += name_length(start);
    skip_blanks(parser);
    if (parser->at[name_length(parser->at)] == '[' && name_length(parser->at)) {
        fail(parser); /* bash would read a subscript here, blanks and all */
    } else if (!at_compound(parser->at)) {
        parser->at = start;
    }
}

static void parse_command(struct parser *parser, struct node *parent) {
    if (accept_word(parser, "coproc")) {
        parent = add_node(parser, parent, NODE_SEQUENCE);
        parent->subshell = true;
        skip_coprocess_name(parser);
    }
    if (parse_compound(parser, parent)) {
        return;
    }
    struct node *node = add_node(parser, parent, NODE_COMMAND);
    parser->host = node;
    if (accept_word(parser, "function")) {
        parse_function(parser, node);
    } else {
        parse_simple(parser, node);
    }
}

/* Before a simple command, `time` is left as its first word: there it is a wrapper like any other. */
static bool accept_time(struct parser *parser) {
    const char *start = parser->at;
    if (!accept_word(parser, "time")) {
        return false;
    }
    accept_word(parser, "-p");
    accept_word(parser, "--");
    skip_blanks(parser);
    const char *at = parser->at;
    if (at_compound(at) || at_negation(at) || at_closing_word(at) || match_word(at, "time") ||
        match_word(at, "coproc") || match_word(at, "function")) {
        return true;
    }
    parser->timed = at;
    parser->at = start;
    return false;
}

static bool accept_pipe(struct parser *parser) {
    return skip_blanks(parser) == '|' && !match(parser->at, "||") &&
           (accept_token(parser, "|&") || accept_token(parser, "|"));
}

static void parse_pipeline(struct parser *parser, struct node *parent) {
    while (accept_word(parser, "!") || accept_time(parser)) {
        if (strchr(";\n", skip_blanks(parser))) {
            return;
        }
    }
    parse_command(parser, parent);
    while (accept_pipe(parser)) {
        parent->last_child->subshell = true;
        skip_lines(parser);
        parse_command(parser, parent);
        parent->last_child->subshell = true;
    }
}

static void parse_and_or(struct parser *parser, struct node *parent) {
    parse_pipeline(parser, parent);
    while (accept_token(parser, "&&") || accept_token(parser, "||")) {
        skip_lines(parser);
        parse_pipeline(parser, parent);
    }
}

static bool at_command(struct parser *parser) {
    char c = skip_lines(parser);
    return c && c != ')' && c != ';' && !at_closing_word(parser->at);
}

bool parse_list(struct parser *parser, struct node *parent) {
    descend(parser);
    bool any = false;
    while (at_command(parser)) {
        any = true;
        struct node *item = add_node(parser, parent, NODE_SEQUENCE);
        parse_and_or(parser, item);
        item->subshell = accept_token(parser, "&");
        bool ends_clause = match(parser->at, ";;") || match(parser->at, ";&");
        if (!item->subshell && (ends_clause || (!accept_token(parser, ";") && *parser->at != '\n'))) {
            break;
        }
    }
    budget_leave(parser->budget);
    return any;
}

void parse_program(struct parser *parser, struct node *parent) {
    parse_list(parser, parent);
    if (*parser->at) {
        fail(parser);
    }
    read_heredocs(parser);
}

struct syntax syntax_parse(struct arena *arena, const char *text, struct budget *budget) {
    struct text values = {0};
    struct node *root = arena_alloc(arena, sizeof *root);
    root->kind = NODE_SEQUENCE;
    struct parser parser = {.arena = arena, .budget = budget, .at = text, .values = &values};
    parse_program(&parser, root);
    text_free(&values);
    bool valid = !parser.failed && !budget->exceeded;
    return (struct syntax){.root = root, .valid = valid};
}
