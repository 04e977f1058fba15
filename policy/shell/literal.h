/* Shell text that is only words, and so means the same with or without a shell. */
#pragma once

#include "policy/base/arena.h"

/*
 * Takes one word off the text, up to a space or the end, and returns it without its quotes. NULL if there is
 * none, or if a shell would expand it or take a part of it for an operator.
 */
const char *literal_next_word(struct arena *arena, const char **cursor);
/* The NULL-terminated words of a text that holds nothing else, or NULL. */
const char *const *literal_words(struct arena *arena, const char *text);
