/* Moving through the text: blanks, operators and reserved words. */
#include <string.h>

#include "policy/shell/parse/parser.h"

void fail(struct parser *parser) {
    parser->failed = true;
    parser->at = "";
}

void descend(struct parser *parser) {
    if (!budget_enter(parser->budget)) {
        fail(parser);
    }
}

void spend(struct parser *parser, size_t bytes) {
    if (!budget_spend(parser->budget, bytes)) {
        fail(parser);
    }
}

struct parser parser_for(const struct parser *parser, const char *text) {
    return (struct parser){.arena = parser->arena,
                           .budget = parser->budget,
                           .at = text,
                           .host = parser->host,
                           .values = parser->values};
}

struct node *add_node(struct parser *parser, struct node *parent, enum node_kind kind) {
    struct node *node = arena_alloc(parser->arena, sizeof *node);
    node->kind = kind;
    *(parent->last_child ? &parent->last_child->next : &parent->children) = node;
    parent->last_child = node;
    return node;
}

size_t name_length(const char *text) {
    size_t length = 0;
    for (;; length++) {
        char c = text[length];
        bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
        if (!letter && !(length && c >= '0' && c <= '9')) {
            return length;
        }
    }
}

const char *past_continuations(const char *at) {
    while (at[0] == '\\' && at[1] == '\n') {
        at += 2;
    }
    return at;
}

const char *match(const char *at, const char *token) {
    for (; *token; token++, at++) {
        at = past_continuations(at);
        if (*at != *token) {
            return NULL;
        }
    }
    return at;
}

bool at_word(const char *at) {
    at = past_continuations(at);
    if (*at == '<' || *at == '>') {
        return match(at + 1, "(");
    }
    return !strchr(" \t\n;&|()", *at);
}

const char *match_word(const char *at, const char *word) {
    const char *end = match(at, word);
    return end && !at_word(end) ? end : NULL;
}

char skip_blanks(struct parser *parser) {
    const char *at = past_continuations(parser->at);
    while (*at == ' ' || *at == '\t') {
        at = past_continuations(at + 1);
    }
    parser->at = *at == '#' ? strchrnul(at, '\n') : at;
    return *parser->at;
}

char skip_lines(struct parser *parser) {
    while (skip_blanks(parser) == '\n') {
        parser->at++;
        read_heredocs(parser);
    }
    return *parser->at;
}

static bool move_to(struct parser *parser, const char *end) {
    if (end) {
        parser->at = end;
    }
    return end;
}

bool accept_token(struct parser *parser, const char *token) {
    return skip_blanks(parser) == *token && move_to(parser, match(parser->at, token));
}

bool accept_word(struct parser *parser, const char *word) {
    return skip_blanks(parser) == *word && move_to(parser, match_word(parser->at, word));
}

void expect_token(struct parser *parser, const char *token) {
    if (!accept_token(parser, token)) {
        fail(parser);
    }
}

void expect_word(struct parser *parser, const char *word) {
    if (!accept_word(parser, word)) {
        fail(parser);
    }
}
