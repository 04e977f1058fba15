/* The expression between [[ and ]]. */
#include <string.h>

#include "policy/shell/parse/parser.h"

static void parse_expression(struct parser *parser);

static struct word parse_operand(struct parser *parser, enum word_place place) {
    if (accept_word(parser, "]]")) {
        fail(parser);
    }
    struct word word = parse_word(parser, place);
    ARENA_PUSH(parser->arena, parser->host->words, parser->host->word_count, word);
    return word;
}

static bool is_operator(const struct word *word, const char *operators) {
    return !word->flags && word_in(word->value, operators);
}

static void parse_comparison(struct parser *parser) {
    struct word first = parse_operand(parser, PLACE_ARGUMENT);
    if (is_operator(&first,
                    "-a -b -c -d -e -f -g -h -k -n -o -p -r -s -t -u -v -w -x -z -G -L -N -O -R -S")) {
        parse_operand(parser, PLACE_ARGUMENT);
        return;
    }
    char next = skip_blanks(parser);
    if (next == '&' || next == '|' || next == ')' || match_word(parser->at, "]]")) {
        return;
    }
    enum word_place place = PLACE_ARGUMENT;
    if (!accept_token(parser, "<") && !accept_token(parser, ">")) {
        struct word middle = parse_operand(parser, PLACE_ARGUMENT);
        if (is_operator(&middle, "=~")) {
            place = PLACE_REGEX;
        } else if (!is_operator(&middle, "= == != -eq -ne -lt -le -gt -ge -nt -ot -ef")) {
            fail(parser);
        }
    }
    parse_operand(parser, place);
}

static void parse_term(struct parser *parser) {
    do {
        skip_lines(parser);
    } while (accept_word(parser, "!"));
    if (accept_token(parser, "(")) {
        parse_expression(parser);
        expect_token(parser, ")");
    } else {
        parse_comparison(parser);
    }
    skip_lines(parser);
}

static void parse_expression(struct parser *parser) {
    descend(parser);
    do {
        parse_term(parser);
    } while (accept_token(parser, "&&") || accept_token(parser, "||"));
    budget_leave(parser->budget);
}

void parse_condition(struct parser *parser) {
    parse_expression(parser);
    expect_word(parser, "]]");
}
