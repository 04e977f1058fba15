/* What a command gets in place of a token. */
#pragma once

#include <stdbool.h>

#include "policy/base/arena.h"

/* Whether a text holds a stand-in. Each has the word "permwrap" after its prefix, or its hex or base64. */
bool stand_in_is_in(const char *text, size_t length);

/*
 * It has the token's length, its first `prefix_length` bytes and its kind of letters; a short token gets a
 * longer one. All else follows from `name`, so it tells nothing more, and is the same in every run.
 */
const char *stand_in_for(struct arena *arena, const char *name, const char *token, size_t prefix_length);
/* The same for a token in base64. It decodes to letters, and with `is_login` to USER:PASSWORD. */
const char *stand_in_for_base64(struct arena *arena, const char *name, const char *token, bool is_login);
