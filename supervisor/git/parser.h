/* Has git itself parse a config or hash a file, in a process that can write nothing and read only installed
 * programs. */
#pragma once

#include "policy/base/places.h"

/* For places->list_git_config. */
int git_list_config(struct arena *arena, const struct places *places, const char *text, size_t length,
                    char **ret_list, size_t *ret_length);
/* The SHA-1 by which git knows a file with this content, in hex; or NULL. */
const char *git_hash_blob(struct arena *arena, const struct places *places, const char *content,
                          size_t length);
