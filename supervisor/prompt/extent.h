/* Which asks stand for a whole folder, so that one piece of work is one prompt and not one for each file. */
#pragma once

#include "supervisor/prompt/prompt.h"

/* Sets each ask's `tree`, and may move its value up to the folder. The prompt then shows that folder. */
void extent_widen(const struct judge *judge, struct prompt *prompt, const char *program);
