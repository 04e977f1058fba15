/* Puts a prompt to the user's own program, the asker. Its process group never outlives the caller. */
#pragma once

#include "supervisor/prompt/prompt.h"

struct reply asker_ask(const char *program, const struct prompt *prompt, const struct deadline *deadline);
