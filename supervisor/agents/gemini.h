/* What is particular to Gemini CLI: the text that it wraps a command in, and how it takes a hook. */
#pragma once

#include "policy/base/places.h"

#define GEMINI_DEFAULTS_VARIABLE "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"

struct gemini_text {
    const char *command;   /* the model's, or all of the text if that has another form */
    const char *jobs_file; /* where the pids of background jobs are left, or NULL */
};

struct gemini_text gemini_unwrap(struct arena *arena, const char *text);
/*
 * The installed file with permwrap's hooks, for that variable. NULL if Gemini would refuse it, as it does
 * unless only root can change it, or if it would hide the machine's own defaults.
 */
const char *gemini_launch_settings(struct arena *arena, const struct places *places);
/* Whether Gemini, with its settings in `folder`, trusts a real path. Elsewhere it drops every hook. */
bool gemini_trusts(struct arena *arena, const char *folder, const char *place);
