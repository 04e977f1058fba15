/* Which asks stand for a whole folder, so that one piece of work is one prompt and not one for each file. */
#pragma once

#include "supervisor/prompt/prompt.h"

/*
 * Sets each ask's `tree`, and may replace its path with that of an enclosing folder, which the prompt then
 * shows. `program` is the real path of the program that asks, or NULL.
 */
void prompt_widen_to_folders(const struct judge *judge, struct prompt *prompt, const char *program);
