/* What is particular to Gemini CLI: the text that it wraps a command in, and the folders that it trusts. */
#pragma once

#include <stdbool.h>

#include "policy/base/arena.h"

struct gemini_text {
    const char *command;   /* the model's, or all of the text if that has another form */
    const char *jobs_file; /* where the pids of background jobs are left, or NULL */
};

struct gemini_text gemini_unwrap(struct arena *arena, const char *text);
/* Whether Gemini, with its settings in `folder`, trusts a real path. Elsewhere it drops every hook. */
bool gemini_trusts(struct arena *arena, const char *folder, const char *place);
