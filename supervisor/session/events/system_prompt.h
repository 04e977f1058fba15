/* Keeps a system prompt from advertising what is hidden. */
#pragma once

#include "policy/base/text.h"

/* Adds `prompt` without the list entries, guidelines and <skill> blocks of the named tools and skills. */
void system_prompt_trim(struct text *out, const char *prompt, const char *const *tools,
                        const char *const *skills);
