/* Spots misspelt names, and the characters that word processors and web pages put in place of plain ones. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether `word` is `known` but for case and a slip of the keyboard, or two in a long name. */
bool spelling_is_near(const char *word, const char *known);
/* The first of the NULL-terminated names that `word` is near, or NULL. */
const char *spelling_hint(const char *word, const char *const *known);
/* The known surface that a name seems to be a misspelling of, or NULL. */
const char *surface_hint(const char *name);
/* Whether a surface's name has what a tool's name never has, such as a slash or a space. */
bool surface_looks_like_pattern(const char *name);

enum lookalike {
    LOOKALIKE_NONE,
    LOOKALIKE_SPACE,     /* a space other than U+0020 */
    LOOKALIKE_INVISIBLE, /* takes no room at all */
    LOOKALIKE_QUOTE,
    LOOKALIKE_COLON,
    LOOKALIKE_DASH, /* or a bullet */
    LOOKALIKE_STAR,
};

enum lookalike lookalike_of(uint32_t point);
bool spelling_has(const char *text, enum lookalike kind);
/* LOOKALIKE_SPACE or LOOKALIKE_INVISIBLE. */
bool spelling_has_invisible(const char *text);
bool spelling_starts_with(const char *text, enum lookalike kind);
bool spelling_ends_with(const char *text, enum lookalike kind);
