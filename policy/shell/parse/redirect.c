/* Redirects and heredocs. */
#include <string.h>

#include "policy/shell/parse/parser.h"

struct heredoc {
    struct node *host;
    size_t index; /* of the host's redirect, whose target is the delimiter until the body is read */
    bool strips_tabs;
};

/* Longest first. */
static const struct redirect_operator {
    char token[4];
    enum redirect_kind kind;
    bool heredoc;
} OPERATORS[] = {
    {"<<<", REDIRECT_TEXT, false},      {"<<-", REDIRECT_TEXT, true},   {"<<", REDIRECT_TEXT, true},
    {"<&", REDIRECT_DESCRIPTOR, false}, {"<>", REDIRECT_BOTH, false},   {"<", REDIRECT_READ, false},
    {">&", REDIRECT_DESCRIPTOR, false}, {">>", REDIRECT_WRITE, false},  {">|", REDIRECT_WRITE, false},
    {">", REDIRECT_WRITE, false},       {"&>>", REDIRECT_WRITE, false}, {"&>", REDIRECT_WRITE, false},
};

/* Passes the number or {variable} before an operator. */
static const char *past_descriptor(const char *at) {
    const char *end = at;
    if (*at == '{' && name_length(at + 1)) {
        end = at + 1 + name_length(at + 1);
        end += *end == '[' ? strcspn(end, "} \t\n;&|<>()$`'\"\\") : 0;
        end = *end == '}' ? past_continuations(end + 1) : at;
    }
    while (*at != '{' && *end >= '0' && *end <= '9') {
        end = past_continuations(end + 1);
    }
    return *end == '<' || *end == '>' ? end : at;
}

static const struct redirect_operator *find_operator(const char *at) {
    if ((*at != '<' && *at != '>' && *at != '&') || at_word(at)) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT(OPERATORS); i++) {
        if (match(at, OPERATORS[i].token)) {
            return &OPERATORS[i];
        }
    }
    return NULL;
}

static void parse_target(struct parser *parser, struct redirect *redirect, const char *token) {
    bool duplicates = redirect->kind == REDIRECT_DESCRIPTOR;
    if (duplicates && accept_token(parser, "-")) {
        redirect->target = (struct word){.value = "-", .source = "-", .length = 1};
        return;
    }
    skip_blanks(parser);
    if (!duplicates && find_operator(past_descriptor(parser->at))) {
        fail(parser);
    }
    redirect->target = parse_word(parser, PLACE_ARGUMENT);
    const char *value = redirect->target.value;
    if (duplicates && token[0] == '>' && value[strspn(value, "0123456789-")]) {
        redirect->kind = REDIRECT_WRITE;
    }
}

bool parse_redirect(struct parser *parser, struct node *node) {
    skip_blanks(parser);
    const char *at = past_descriptor(parser->at);
    const struct redirect_operator *found = find_operator(at);
    if (!found) {
        return false;
    }
    parser->at = match(at, found->token);
    parser->host = node;
    ARENA_PUSH(parser->arena, node->redirects, node->redirect_count, (struct redirect){.kind = found->kind});
    struct redirect *redirect = &node->redirects[node->redirect_count - 1];
    parse_target(parser, redirect, found->token);
    if (found->heredoc) {
        /* Bash does not expand a delimiter, and how it unquotes one that looks expandable varies. */
        if ((redirect->target.flags & WORD_EXPANDS) && strpbrk(redirect->target.value, "({[`")) {
            fail(parser);
        }
        ARENA_PUSH(parser->arena, parser->pending, parser->pending_count,
                   (struct heredoc){node, node->redirect_count - 1, found->token[2] == '-'});
    }
    return true;
}

/* Adds one line without its newline, joined with the next ones where `joins` and a backslash say so. */
static const char *add_line(struct text *body, const char *at, bool joins) {
    for (;;) {
        size_t length = strcspn(at, joins ? "\\\n" : "\n");
        text_add_bytes(body, at, length);
        at += length;
        if (*at != '\\') {
            return at;
        }
        length = at[1] ? 2 : 1;
        text_add_bytes(body, at, at[1] == '\n' ? 0 : length);
        at += length;
    }
}

/* Adds the body to parser->values and passes its delimiter. Bash lets the end of the text end it too. */
static void read_body(struct parser *parser, const struct heredoc *heredoc) {
    const struct word *delimiter = &heredoc->host->redirects[heredoc->index].target;
    struct text *body = parser->values;
    while (*parser->at) {
        size_t line_start = body->length;
        const char *start = parser->at;
        const char *end = add_line(body, start, !(delimiter->flags & WORD_QUOTED));
        parser->at = end + (*end != '\0');
        char *line = body->data + line_start;
        size_t tabs = heredoc->strips_tabs && strcmp(line, delimiter->value) != 0 ? strspn(line, "\t") : 0;
        body->length -= tabs;
        memmove(line, line + tabs, body->length - line_start + 1);
        bool last = strcmp(line, delimiter->value) == 0;
        /* In $(...), bash also takes `EOF)` for the end. */
        if (!last && parser->in_substitution && strchr(line, ')') && starts_with(line, delimiter->value)) {
            parser->at = match(start + tabs, delimiter->value);
            last = true;
        }
        if (!parser->at) {
            fail(parser);
        }
        if (last) {
            body->length = line_start;
            return;
        }
        text_add(body, "\n");
    }
}

static void read_heredoc(struct parser *parser, const struct heredoc *heredoc) {
    struct text *values = parser->values;
    size_t start = values->length;
    read_body(parser, heredoc);
    size_t length = values->length - start;
    struct word *target = &heredoc->host->redirects[heredoc->index].target;
    target->value = arena_strndup(parser->arena, text_string(values) + start, length);
    target->flags &= WORD_QUOTED;
    values->length = start;
    spend(parser, length);
    if (target->flags || parser->failed) {
        return;
    }
    struct parser inner = parser_for(parser, target->value);
    inner.host = heredoc->host;
    if (scan_expanded_text(&inner)) {
        target->flags = WORD_EXPANDS;
    }
    if (inner.failed) {
        fail(parser);
    }
}

void read_heredocs(struct parser *parser) {
    for (size_t i = 0; i < parser->pending_count; i++) {
        read_heredoc(parser, &parser->pending[i]);
    }
    parser->pending = NULL;
    parser->pending_count = 0;
}
