/* Puts a prompt to the user's own program. */
#pragma once

#include "supervisor/prompt/prompt.h"

struct reply asker_ask(const char *program, const struct prompt *prompt, const struct patience *patience);
