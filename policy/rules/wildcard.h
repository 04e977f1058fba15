/* The wildcard language of rules. It needs only string.h, so the shim can link it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Matching costs the text's length times that of the longest stretch between two `*` that holds a `?`. */
enum { WILDCARD_MAX_STRETCH = 256 };

/*
 * Anchored and case-sensitive. `*` is any run, `?` one UTF-16 unit, and nothing escapes. A final " *" may
 * also match nothing.
 */
bool wildcard_match(const char *pattern, const char *text);
/* Whether any pattern of a space-separated list matches. They are built in, and none is long. */
bool wildcard_in(const char *text, const char *patterns);
/* How many leading bytes of the pattern every match starts with. */
size_t wildcard_literal_length(const char *pattern);
/* Whether the pattern stays within WILDCARD_MAX_STRETCH. */
bool wildcard_is_cheap(const char *pattern);
