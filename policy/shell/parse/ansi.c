/* The escapes of $'...'. */
#include <string.h>

#include "policy/shell/parse/parser.h"

const char *ansi_end(const char *at) {
    while (*at && *at != '\'') {
        at += at[0] == '\\' && at[1] ? 2 : 1;
    }
    return at;
}

/* Reads up to `most` digits. The closing quote is no digit, so this stays inside the string. */
static unsigned read_number(const char **at, unsigned base, unsigned most) {
    static const char digits[] = "0123456789abcdef";
    unsigned number = 0;
    for (const char *digit; most && (digit = memchr(digits, **at >= 'A' ? **at | ' ' : **at, base)); most--) {
        number = number * base + (unsigned)(digit - digits);
        ++*at;
    }
    return number;
}

static void add_byte(struct text *value, unsigned byte) {
    text_add_bytes(value, &(char){(char)byte}, 1);
}

static void add_code_point(struct text *value, unsigned point) {
    unsigned more = (unsigned)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    add_byte(value, more ? 0xff80U >> more | point >> 6 * more : point);
    while (more--) {
        add_byte(value, 0x80 | (point >> 6 * more & 0x3f));
    }
}

/* Decodes the escape whose letter is at `at`, and returns its end. */
static const char *add_escape(struct text *value, const char *at, const char *end) {
    static const char letters[] = "abeEfnrtv\\'\"?";
    static const char meanings[] = "\a\b\033\033\f\n\r\t\v\\'\"?";
    const char *letter = strchr(letters, *at);
    const char *rest = at + 1;
    if (letter) {
        add_byte(value, (unsigned char)meanings[letter - letters]);
        return rest;
    }
    if (*at >= '0' && *at <= '7') {
        add_byte(value, read_number(&at, 8, 3));
        return at;
    }
    if (*at == 'c' && rest < end) {
        add_byte(value, *rest == '?' ? 0x7f : (unsigned)*rest & 0x1f);
        return rest + (rest[0] == '\\' && rest[1] == '\\' ? 2 : 1);
    }
    if (*at == 'x' && *rest == '{') {
        rest++;
        add_byte(value, read_number(&rest, 16, ~0U));
        return rest + (*rest == '}');
    }
    unsigned number = read_number(&rest, 16, *at == 'x' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0);
    if (rest == at + 1) {
        text_add_bytes(value, at - 1, 2);
    } else if (*at == 'x') {
        add_byte(value, number);
    } else if (number < 0x80000000) { /* bash drops larger ones */
        add_code_point(value, number);
    }
    return rest;
}

void ansi_decode(struct text *value, const char *at, const char *end) {
    while (at < end) {
        if (*at != '\\' || at + 1 == end) {
            text_add_bytes(value, at++, 1);
            continue;
        }
        at = add_escape(value, at + 1, end);
        if (value->length && !value->data[value->length - 1]) { /* a NUL ends the string, but not the word */
            value->length--;
            return;
        }
    }
}
