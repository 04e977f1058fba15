/* Secrets that show by their form alone: passwords in URLs, tokens, private keys and settings' lines. */
#pragma once

#include "supervisor/masks/known.h"

/* A NUL must follow the text. `key_reach` is as in struct mask_context. */
void forms_find(struct piece text, size_t *key_reach, known_visitor *found, void *context);
