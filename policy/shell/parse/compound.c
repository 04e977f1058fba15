/* Compound commands: groups, subshells, tests and control flow. */
#include "policy/shell/parse/parser.h"

static void parse_body(struct parser *parser, struct node *node) {
    if (!parse_list(parser, node)) {
        fail(parser);
    }
}

static void parse_group(struct parser *parser, struct node *node) {
    parse_body(parser, node);
    expect_word(parser, "}");
}

static void parse_if(struct parser *parser, struct node *node) {
    do {
        parse_body(parser, node);
        expect_word(parser, "then");
        parse_body(parser, add_node(parser, node, NODE_BRANCH));
    } while (accept_word(parser, "elif"));
    if (accept_word(parser, "else")) {
        parse_body(parser, node);
    }
    expect_word(parser, "fi");
}

static void parse_do(struct parser *parser, struct node *node) {
    expect_word(parser, "do");
    parse_body(parser, node);
    expect_word(parser, "done");
}

static void parse_while(struct parser *parser, struct node *node) {
    parse_body(parser, node);
    parse_do(parser, node);
}

static void add_word(struct parser *parser, struct node *node) {
    struct word word = parse_word(parser, PLACE_ARGUMENT);
    ARENA_PUSH(parser->arena, node->words, node->word_count, word);
}

static void parse_word_list(struct parser *parser, struct node *node) {
    add_word(parser, node);
    if (accept_token(parser, ";")) {
        return;
    }
    skip_lines(parser);
    if (!accept_word(parser, "in")) {
        return;
    }
    while (skip_blanks(parser) && at_word(parser->at)) {
        add_word(parser, node);
    }
    if (*parser->at != '\n') {
        expect_token(parser, ";");
    }
}

static void parse_for(struct parser *parser, struct node *node) {
    skip_blanks(parser);
    if (scan_arithmetic(parser)) {
        accept_token(parser, ";");
    } else {
        parse_word_list(parser, node);
    }
    skip_lines(parser);
    if (accept_word(parser, "{")) {
        parse_group(parser, node);
    } else {
        parse_do(parser, node);
    }
}

static void parse_case(struct parser *parser, struct node *node) {
    parse_word(parser, PLACE_ARGUMENT);
    skip_lines(parser);
    expect_word(parser, "in");
    while (skip_lines(parser) && !match_word(parser->at, "esac")) {
        accept_token(parser, "(");
        parser->host = node;
        do {
            parse_word(parser, PLACE_ARGUMENT);
        } while (accept_token(parser, "|"));
        expect_token(parser, ")");
        parse_list(parser, add_node(parser, node, NODE_BRANCH));
        if (!accept_token(parser, ";;&") && !accept_token(parser, ";;") && !accept_token(parser, ";&")) {
            break;
        }
    }
    expect_word(parser, "esac");
}

static void parse_test(struct parser *parser, struct node *node) {
    struct word name = {.value = "[[", .source = node->source, .length = 2};
    ARENA_PUSH(parser->arena, node->words, node->word_count, name);
    parse_condition(parser);
}

static void parse_parentheses(struct parser *parser, struct node *node) {
    if (scan_arithmetic(parser)) {
        node->kind = NODE_TEST;
        return;
    }
    parser->at++;
    node->subshell = true;
    parse_body(parser, node);
    expect_token(parser, ")");
}

static const struct compound {
    char word[7];
    enum node_kind kind;
    void (*parse)(struct parser *parser, struct node *node);
} COMPOUNDS[] = {
    {"", NODE_SEQUENCE, parse_parentheses}, {"{", NODE_SEQUENCE, parse_group},
    {"[[", NODE_TEST, parse_test},          {"if", NODE_BRANCH, parse_if},
    {"while", NODE_BRANCH, parse_while},    {"until", NODE_BRANCH, parse_while},
    {"for", NODE_BRANCH, parse_for},        {"select", NODE_BRANCH, parse_for},
    {"case", NODE_BRANCH, parse_case},
};

static const struct compound *find_compound(const char *at) {
    if (*at == '(') {
        return &COMPOUNDS[0];
    }
    for (size_t i = 1; i < COUNT(COMPOUNDS); i++) {
        if (*at == COMPOUNDS[i].word[0] && match_word(at, COMPOUNDS[i].word)) {
            return &COMPOUNDS[i];
        }
    }
    return NULL;
}

bool at_compound(const char *at) {
    return find_compound(at);
}

bool parse_compound(struct parser *parser, struct node *parent) {
    skip_blanks(parser);
    const struct compound *compound = find_compound(parser->at);
    if (!compound) {
        return false;
    }
    struct node *node = add_node(parser, parent, compound->kind);
    node->source = parser->at;
    parser->at = match(parser->at, compound->word);
    parser->host = node;
    compound->parse(parser, node);
    node->length = parser->failed ? 0 : (size_t)(parser->at - node->source);
    while (parse_redirect(parser, node)) {
    }
    /* Only a reserved word may follow at once, and not after a redirect. */
    if (node->redirects && at_word(parser->at)) {
        fail(parser);
    }
    return true;
}
