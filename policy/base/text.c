#include "policy/base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *text_reserve(struct text *text, size_t more) {
    if (!text->data || text->length + more >= text->capacity) {
        text->capacity = 2 * (text->length + more) + 64;
        text->data = must_realloc(text->data, text->capacity);
    }
    return text->data + text->length;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length) {
    *(char *)mempcpy(text_reserve(text, length), bytes, length) = '\0';
    text->length += length;
}

void text_add(struct text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_vaddf(struct text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char *end = text_reserve(text, 0);
    size_t room = text->capacity - text->length;
    size_t length = (size_t)vsnprintf(end, room, format, arguments);
    if (length >= room) {
        vsnprintf(text_reserve(text, length), length + 1, format, again);
    }
    va_end(again);
    text->length += length;
}

void text_addf(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(text, format, arguments);
    va_end(arguments);
}

/* The length of the UTF-8 character at `at`, or 0. libc's decoder would need a locale loaded at start-up. */
static size_t decode(const char *at, uint32_t *ret_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)at;
    if (bytes[0] < 0x80) {
        *ret_point = bytes[0];
        return 1;
    }
    size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
    if (length < 2 || length > 4) {
        return 0;
    }
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    *ret_point = point;
    return point < smallest[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff) ? 0 : length;
}

static bool is_hidden(uint32_t point) {
    return point < 0x20 || (point >= 0x7f && point <= 0x9f) || point == 0x61c ||
           (point >= 0x200b && point <= 0x200f) || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2060 && point <= 0x2069) || point == 0xfeff;
}

uint32_t text_next_character(const char **at) {
    uint32_t point = 0;
    size_t length = decode(*at, &point);
    *at += length ? length : 1;
    return length ? point : NOT_A_CHARACTER;
}

bool text_is_utf8(const char *string) {
    while (*string) {
        if (text_next_character(&string) == NOT_A_CHARACTER) {
            return false;
        }
    }
    return true;
}

static void add_escaped(struct text *text, const char *string, bool hidden_too) {
    const char *plain = string;
    while (*string) {
        uint32_t point = 0;
        size_t length = decode(string, &point);
        if (length && !(hidden_too && is_hidden(point))) {
            string += length;
            continue;
        }
        text_add_bytes(text, plain, (size_t)(string - plain));
        if (length > 1) {
            text_addf(text, "\\u%04x", point);
        } else if (*string == '\n' || *string == '\t') {
            text_add(text, *string == '\n' ? "\\n" : "\\t");
        } else {
            text_addf(text, "\\x%02x", (unsigned char)*string);
        }
        string += length ? length : 1;
        plain = string;
    }
    text_add_bytes(text, plain, (size_t)(string - plain));
}

void text_add_visible(struct text *text, const char *string) {
    add_escaped(text, string, true);
}

void text_add_utf8(struct text *text, const char *string) {
    add_escaped(text, string, false);
}

void text_add_quoted(struct text *text, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
    if (*word && !word[strspn(word, plain)]) {
        text_add(text, word);
        return;
    }
    text_add(text, "'");
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
        text_add_bytes(text, word, (size_t)(quote - word));
        text_add(text, "'\\''");
    }
    text_add(text, word);
    text_add(text, "'");
}

void text_add_argv(struct text *text, const char *const *argv) {
    for (size_t i = 0; argv[i]; i++) {
        text_add(text, i ? " " : "");
        text_add_quoted(text, argv[i]);
    }
}

const char *text_string(const struct text *text) {
    return text->data ? text->data : "";
}

void text_clear(struct text *text) {
    text->length = 0;
    if (text->data) {
        text->data[0] = '\0';
    }
}

void text_free(struct text *text) {
    free(text->data);
    *text = (struct text){0};
}

size_t text_fit(const char *string, size_t limit) {
    size_t length = strnlen(string, limit);
    for (int i = 0; i < 3 && length > 0 && (string[length] & 0xc0) == 0x80; i++) {
        length--;
    }
    return length;
}

bool same_text(const char *one, const char *other) {
    return one && other ? strcmp(one, other) == 0 : one == other;
}

bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix) {
    size_t length = strlen(string);
    size_t tail = strlen(suffix);
    return length >= tail && memcmp(string + length - tail, suffix, tail) == 0;
}

bool word_in(const char *word, const char *list) {
    size_t length = strlen(word);
    if (length == 0 || strchr(word, ' ')) {
        return false;
    }
    for (const char *at = list; (at = strstr(at, word)); at += length) {
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}

char *next_field(struct arena *arena, const char **list, char separator) {
    const char *field = *list;
    if (!field) {
        return NULL;
    }
    const char *end = strchrnul(field, separator);
    *list = *end ? end + 1 : NULL;
    return arena_strndup(arena, field, (size_t)(end - field));
}

char *next_word(struct arena *arena, const char **list) {
    return next_field(arena, list, ' ');
}

char *trimmed(struct arena *arena, const char *string) {
    static const char spaces[] = " \t\n\v\f\r";
    string = string ? string + strspn(string, spaces) : "";
    size_t length = strlen(string);
    while (length > 0 && strchr(spaces, string[length - 1])) {
        length--;
    }
    return length ? arena_strndup(arena, string, length) : NULL;
}

char *percent_decoded(struct arena *arena, const char *text) {
    char *plain = arena_alloc(arena, strlen(text) + 1);
    for (char *end = plain; *text; end++) {
        bool is_escape = *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        *end = (char)(is_escape ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text);
        text += is_escape ? 3 : 1;
    }
    return plain;
}

const char *decimal(struct decimal *buffer, int number) {
    char *at = buffer->digits + sizeof buffer->digits;
    *--at = '\0';
    do {
        *--at = (char)('0' + number % 10);
    } while ((number /= 10) > 0);
    return at;
}
