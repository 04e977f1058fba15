/* Parameters, arithmetic and substitutions: every place where a word can run a command. */
#include <string.h>

#include "policy/shell/parse/parser.h"

static struct node *add_subshell(struct parser *parser) {
    struct node *node = add_node(parser, parser->host, NODE_SEQUENCE);
    node->subshell = true;
    return node;
}

/* A newline in here starts only the heredocs that were opened in here. */
static void scan_commands(struct parser *parser, const char *content, const char *close) {
    struct parser inner = parser_for(parser, content);
    inner.in_substitution = true;
    parse_list(&inner, add_subshell(parser));
    expect_token(&inner, close);
    parser->at = inner.at;
    if (inner.failed || inner.pending_count) {
        fail(parser);
    }
}

static void scan_backquotes(struct parser *parser, bool quoted) {
    const char *at = parser->at + 1;
    const char *end = at;
    while (*end && *end != '`') {
        end += end[0] == '\\' && end[1] ? 2 : 1;
    }
    if (!*end || !budget_spend(parser->budget, (size_t)(end - at))) {
        fail(parser);
        return;
    }
    char *text = arena_alloc(parser->arena, (size_t)(end - at) + 1);
    for (char *out = text; (at = past_continuations(at)) < end;) {
        at += at[0] == '\\' && strchr(quoted ? "$`\\\"" : "$`\\", at[1]);
        *out++ = *at++;
    }
    struct parser inner = parser_for(parser, text);
    parse_program(&inner, add_subshell(parser));
    parser->at = end + 1;
    if (inner.failed) {
        fail(parser);
    }
}

/* Passes what follows a $. False if the $ stands for itself. */
static bool scan_after_dollar(struct parser *parser, const char *at, bool quoted) {
    if (*at == '(') {
        parser->at = at;
        if (!scan_arithmetic(parser)) {
            scan_commands(parser, at + 1, ")");
        }
    } else if (*at == '{' && at[1] && strchr(" \t\n|", at[1])) { /* bash 5.3 runs these */
        scan_commands(parser, at + 2 - (at[1] == '\n'), "}");
    } else if (*at == '{' || *at == '[') {
        parser->at = at + 1;
        scan_balanced(parser, *at == '[' ? '[' : '\0', *at == '[' ? ']' : '}', quoted || *at == '[');
    } else if (name_length(at)) {
        parser->at = at + name_length(at);
    } else if (*at && strchr("0123456789@*#?-$!", *at)) {
        parser->at = at + 1;
    } else {
        return false;
    }
    return true;
}

bool scan_expansion(struct parser *parser, bool quoted) {
    char c = *parser->at;
    const char *next = c ? past_continuations(parser->at + 1) : parser->at;
    if (c == '$') {
        return scan_after_dollar(parser, next, quoted);
    }
    if (c == '`') {
        scan_backquotes(parser, quoted);
        return true;
    }
    if ((c == '<' || c == '>') && *next == '(' && !quoted) {
        scan_commands(parser, next + 1, ")");
        return true;
    }
    return false;
}

bool scan_expanded_text(struct parser *parser) {
    bool expands = false;
    while (*(parser->at += strcspn(parser->at, "\\$`"))) {
        if (*parser->at == '`') {
            scan_backquotes(parser, false);
            expands = true;
        } else if (scan_expansion(parser, true)) {
            expands = true;
        } else {
            parser->at += parser->at[0] == '\\' && parser->at[1] ? 2 : 1;
        }
    }
    return expands;
}

/*
 * Single quotes inside ${...} and arithmetic hide a closing bracket, but in a subscript, an offset or double
 * quotes they do not stop a substitution. So it is always looked for, and what does not parse is plain text.
 */
static void scan_inner_quotes(struct parser *parser, const char *content, const char *end) {
    if (!*end || !budget_spend(parser->budget, (size_t)(end - content))) {
        fail(parser);
        return;
    }
    struct parser inner = parser_for(parser, arena_strndup(parser->arena, content, (size_t)(end - content)));
    scan_expanded_text(&inner);
    parser->at = end + 1;
}

/* Passes one quotation, expansion or character. */
static void scan_piece(struct parser *parser, bool quoted) {
    const char *at = parser->at;
    const char *content = match(at, "$'");
    if (content) {
        scan_inner_quotes(parser, content, ansi_end(content));
    } else if (*at == '\'') {
        scan_inner_quotes(parser, at + 1, strchrnul(at + 1, '\''));
    } else if (*at == '"') {
        size_t length = parser->values->length;
        parser->at++;
        scan_double_quoted(parser);
        parser->values->length = length;
    } else if (*at == '`') {
        scan_backquotes(parser, false);
    } else if (!scan_expansion(parser, quoted)) {
        parser->at += at[0] == '\\' && at[1] ? 2 : 1;
    }
}

void scan_balanced(struct parser *parser, char open, char close, bool quoted) {
    descend(parser);
    for (size_t level = 1; level;) {
        char c = *parser->at;
        if (!c) {
            fail(parser);
            break;
        }
        if (c == open || c == close) {
            level += c == open ? 1 : (size_t)-1;
            parser->at++;
        } else {
            scan_piece(parser, quoted);
        }
    }
    budget_leave(parser->budget);
}

static const char *past_quotation(const char *at) {
    char quote = *at++;
    while (*at && *at != quote) {
        at += at[0] == '\\' && at[1] && quote != '\'' ? 2 : 1;
    }
    return at + (*at != '\0');
}

/*
 * Like bash, counts parentheses to see whether the two that open here close together. Deciding before the
 * parse, rather than by trying one reading and then the other, keeps nested cases from doubling the work.
 */
static bool closes_together(struct parser *parser, const char *content) {
    const char *at = content;
    for (size_t level = 1; *at && level;) {
        if (*at == '\'' || *at == '"') {
            at = past_quotation(at);
        } else {
            level += (size_t)(*at == '(') - (*at == ')');
            at += at[0] == '\\' && at[1] ? 2 : 1;
        }
    }
    return budget_spend(parser->budget, (size_t)(at - content)) && *at == ')';
}

bool scan_arithmetic(struct parser *parser) {
    const char *content = match(parser->at, "((");
    if (!content || !closes_together(parser, content)) {
        return false;
    }
    parser->at = content;
    scan_balanced(parser, '(', ')', true);
    expect_token(parser, ")");
    return true;
}
