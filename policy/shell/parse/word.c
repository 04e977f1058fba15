/* Words: quotes, patterns and assignments. */
#include <string.h>

#include "policy/shell/parse/parser.h"

/* The characters at which a run of plain text stops. */
static const bool SPECIAL[256] = {
    [0] = 1,   [' '] = 1, ['\t'] = 1, ['\n'] = 1, [';'] = 1,  ['&'] = 1, ['|'] = 1, ['('] = 1,
    [')'] = 1, ['<'] = 1, ['>'] = 1,  ['\\'] = 1, ['\''] = 1, ['"'] = 1, ['$'] = 1, ['`'] = 1,
    ['*'] = 1, ['?'] = 1, ['['] = 1,  [']'] = 1,  ['{'] = 1,  ['}'] = 1, [','] = 1,
};

/* One word while it is read. */
struct reading {
    enum word_place place;
    const char *start;
    size_t value_start;
    unsigned flags;
    bool bracket; /* an unquoted [ was seen */
    bool brace;   /* an unquoted { was seen */
    bool choice;  /* and a comma or .. after it */
};

static void keep(struct parser *parser, size_t length) {
    text_add_bytes(parser->values, parser->at, length);
    parser->at += length;
}

static void keep_since(struct parser *parser, const char *start) {
    if (!parser->failed) {
        text_add_bytes(parser->values, start, (size_t)(parser->at - start));
        spend(parser, (size_t)(parser->at - start));
    }
}

static bool keep_expansion(struct parser *parser, bool quoted) {
    const char *start = parser->at;
    if (!scan_expansion(parser, quoted)) {
        return false;
    }
    keep_since(parser, start);
    return true;
}

unsigned scan_double_quoted(struct parser *parser) {
    unsigned flags = WORD_QUOTED;
    for (;;) {
        keep(parser, strcspn(parser->at, "\"\\$`"));
        const char *at = parser->at;
        if (*at == '"') {
            parser->at++;
            return flags;
        }
        if (!*at) {
            fail(parser);
            return flags;
        }
        if (at[0] == '\\' && at[1] && strchr("\"\\$`\n", at[1])) {
            text_add_bytes(parser->values, at + 1, at[1] != '\n');
            parser->at += 2;
        } else if (keep_expansion(parser, true)) {
            /* "$@" and "${a[@]}" are many words even here. */
            bool is_parameter = !parser->failed && at[0] == '$' && at[1] != '(';
            bool many = is_parameter && memchr(at, '@', (size_t)(parser->at - at));
            flags |= many ? WORD_EXPANDS | WORD_SPLITS : WORD_EXPANDS;
        } else {
            keep(parser, 1);
        }
    }
}

static void scan_single_quoted(struct parser *parser, const char *content, bool escapes) {
    const char *end = escapes ? ansi_end(content) : strchrnul(content, '\'');
    if (!*end) {
        fail(parser);
        return;
    }
    if (escapes) {
        ansi_decode(parser->values, content, end);
    } else {
        text_add_bytes(parser->values, content, (size_t)(end - content));
    }
    parser->at = end + 1;
}

static unsigned scan_dollar(struct parser *parser) {
    const char *next = past_continuations(parser->at + 1);
    if (*next != '\'' && *next != '"') {
        if (keep_expansion(parser, false)) {
            return WORD_EXPANDS | WORD_SPLITS;
        }
        keep(parser, 1);
        return 0;
    }
    if (*next == '"') {
        parser->at = next;
    } else {
        scan_single_quoted(parser, next + 1, true);
    }
    return WORD_QUOTED;
}

/* A line continuation is part of a word only if the word goes on after it. */
static bool scan_backslash(struct parser *parser, struct reading *word) {
    if (parser->at[1] == '\n') {
        const char *next = past_continuations(parser->at);
        bool goes_on = at_word(next) || *next == '(' || (*next == '|' && word->place == PLACE_REGEX);
        parser->at = goes_on ? next : parser->at;
        return goes_on;
    }
    parser->at += parser->at[1] != '\0';
    keep(parser, 1);
    word->flags |= WORD_QUOTED;
    return true;
}

/* The end of the variable name at `at`, which line continuations may break. */
static const char *past_name(const char *at) {
    for (size_t length; (length = *at >= '0' && *at <= '9' ? 1 : name_length(at));) {
        at = past_continuations(at + length);
    }
    return at;
}

/* What follows the = of an assignment in [at, end), or NULL if that text does not start one. */
static const char *assigned_value(const char *at, const char *end) {
    if (!name_length(at)) {
        return NULL;
    }
    at = past_name(at);
    for (size_t open = 0; at < end && (open || *at == '['); at++) {
        open += (size_t)(*at == '[') - (*at == ']');
    }
    const char *value = match(at, "=") ? match(at, "=") : match(at, "+=");
    return value && value <= end ? value : NULL;
}

bool is_assignment(const struct word *word) {
    return assigned_value(word->source, word->source + word->length);
}

static void scan_array(struct parser *parser) {
    descend(parser);
    while (skip_lines(parser) && at_word(parser->at)) {
        parse_word(parser, PLACE_ELEMENT);
    }
    expect_token(parser, ")");
    budget_leave(parser->budget);
}

/* An opening parenthesis continues a word only as an extglob, an array or a group in a regex. */
static bool scan_parenthesis(struct parser *parser, struct reading *word) {
    const char *start = parser->at;
    bool may_assign = word->place == PLACE_COMMAND || word->place == PLACE_DECLARATION;
    if (word->place == PLACE_REGEX || (start > word->start && strchr("?*+@!", start[-1]))) {
        parser->at++;
        scan_balanced(parser, '(', ')', false);
        word->flags |= WORD_GLOB;
    } else if (may_assign && assigned_value(word->start, start) == start) {
        parser->at++;
        scan_array(parser);
    } else {
        return false;
    }
    keep_since(parser, start);
    return true;
}

static void scan_bracket(struct parser *parser, struct reading *word) {
    const char *start = parser->at++;
    bool after_name = word->place == PLACE_COMMAND && !word->bracket && name_length(word->start) &&
                      past_name(word->start) == start;
    if (after_name || (word->place == PLACE_ELEMENT && start == word->start)) {
        scan_balanced(parser, '[', ']', true);
        word->flags |= WORD_GLOB;
    }
    word->bracket = true;
    keep_since(parser, start);
}

static void scan_pattern_mark(struct parser *parser, struct reading *word) {
    char c = *parser->at;
    if (c == '*' || c == '?' || (c == ']' && word->bracket)) {
        word->flags |= WORD_GLOB;
    } else if (c == '}' && word->choice) {
        word->flags |= WORD_BRACES;
    }
    word->choice |= c == ',' && word->brace;
    word->brace |= c == '{';
    keep(parser, 1);
}

/* Reads the special character that stands here. False if it ends the word. */
static bool scan_special(struct parser *parser, struct reading *word) {
    switch (*parser->at) {
    case '\\':
        return scan_backslash(parser, word);
    case '\'':
        scan_single_quoted(parser, parser->at + 1, false);
        word->flags |= WORD_QUOTED;
        return true;
    case '"':
        parser->at++;
        word->flags |= scan_double_quoted(parser);
        return true;
    case '$':
        word->flags |= scan_dollar(parser);
        return true;
    case '`':
    case '<':
    case '>':
        if (!keep_expansion(parser, false)) {
            return false;
        }
        word->flags |= WORD_EXPANDS | WORD_SPLITS;
        return true;
    case '(':
        return scan_parenthesis(parser, word);
    case '[':
        scan_bracket(parser, word);
        return true;
    case '|':
        keep(parser, word->place == PLACE_REGEX);
        return word->place == PLACE_REGEX;
    case '*':
    case '?':
    case ']':
    case '{':
    case '}':
    case ',':
        scan_pattern_mark(parser, word);
        return true;
    default:
        return false;
    }
}

struct word parse_word(struct parser *parser, enum word_place place) {
    skip_blanks(parser);
    struct text *values = parser->values;
    struct reading word = {.place = place, .start = parser->at, .value_start = values->length};
    do {
        size_t length = 0;
        while (!SPECIAL[(unsigned char)parser->at[length]]) {
            length++;
        }
        word.choice |= word.brace && memchr(parser->at, '.', length);
        keep(parser, length);
    } while (scan_special(parser, &word));

    struct word result = {.value = "", .source = ""};
    if (parser->failed || parser->at == word.start || !budget_count_word(parser->budget)) {
        fail(parser);
    } else {
        result.value =
            arena_strndup(parser->arena, values->data + word.value_start, values->length - word.value_start);
        result.source = word.start;
        result.length = (unsigned)(parser->at - word.start);
        result.flags = word.flags;
    }
    values->length = word.value_start;
    return result;
}
