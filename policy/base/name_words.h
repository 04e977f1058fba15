/* The words of an identifier, whichever way it joins them. */
#pragma once

#include <stddef.h>

/* Of a longer name, only the end counts. */
enum { LONGEST_SPLIT_NAME = 64, NAME_WORDS_SIZE = 2 * LONGEST_SPLIT_NAME + 1 };

/*
 * Writes the name in lower case, with a space between the parts of API_KEY, api-key and apiKey, and without
 * digits. Returns the last word.
 */
const char *name_split(char words[NAME_WORDS_SIZE], const char *name, size_t length);
