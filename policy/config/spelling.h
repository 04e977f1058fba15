/* Spots misspelt names. */
#pragma once

#include <stdbool.h>

/* Whether `word` is `known` but for case and a slip of the keyboard, or two in a long name. */
bool spelling_is_near(const char *word, const char *known);
/* The first of the NULL-terminated names that `word` is near, or NULL. */
const char *spelling_hint(const char *word, const char *const *known);
