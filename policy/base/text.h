/* A growing string, and the escapes that keep foreign text from acting as anything but text. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "policy/base/arena.h"

/* A zeroed text is empty. `data` ends with a NUL once anything was added. */
struct text {
    char *data;
    size_t length;
    size_t capacity;
};

/* Returns its end, where there is then room for `more` bytes and a NUL. The caller sets the length and the
 * NUL. */
char *text_reserve(struct text *text, size_t more);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
__attribute__((format(printf, 2, 3))) void text_addf(struct text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vaddf(struct text *text, const char *format,
                                                      va_list arguments);

/* For people: controls, invisible and direction marks and invalid UTF-8 become \n, \xHH or \uHHHH. */
void text_add_visible(struct text *text, const char *string);
/* For JSON strings: only bytes that are not UTF-8 become \xHH. */
void text_add_utf8(struct text *text, const char *string);
/* One shell word, quoted only if it must be. */
void text_add_quoted(struct text *text, const char *word);
/* A NULL-terminated argv as a shell command. */
void text_add_argv(struct text *text, const char *const *argv);

/* Never NULL. */
__attribute__((returns_nonnull)) const char *text_string(const struct text *text);
void text_clear(struct text *text);
void text_free(struct text *text);

enum { NOT_A_CHARACTER = 0x110000 };

/* Returns the code point at *at and moves past it. A byte that is not UTF-8 gives NOT_A_CHARACTER. */
uint32_t text_next_character(const char **at);
bool text_is_utf8(const char *string);
/* How many bytes of a string fit in `limit` without splitting a UTF-8 character. */
size_t text_fit(const char *string, size_t limit);
/* Either may be NULL, which equals only NULL. */
bool same_text(const char *one, const char *other);
bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
/* Whether `word` is one of the space-separated words in `list`. */
bool word_in(const char *word, const char *list);
/* Takes the next field off a list, or returns NULL at its end, where the list becomes NULL. */
char *next_field(struct arena *arena, const char **list, char separator);
/* The same for a list of words. */
char *next_word(struct arena *arena, const char **list);
/* A copy without white space at either end, or NULL if that leaves nothing or `string` is NULL. */
char *trimmed(struct arena *arena, const char *string);

/* A copy in which each %HH is the byte that it stands for. */
char *percent_decoded(struct arena *arena, const char *text);

struct decimal {
    char digits[12];
};

/* For a number that is not negative. It runs on every open, where snprintf would show in the profile. */
const char *decimal(struct decimal *buffer, int number);
