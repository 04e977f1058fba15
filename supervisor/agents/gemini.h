/* What is particular to Gemini CLI: the text that it wraps a command in, and how it takes a hook. */
#pragma once

#include "policy/base/places.h"

#define GEMINI_DEFAULTS_VARIABLE "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"

/* The model's command, or all of `text` if that has another form. */
const char *gemini_unwrap(struct arena *arena, const char *text);
/*
 * The installed file with permwrap's hooks, for that variable. NULL if Gemini would refuse it, as it does
 * unless only root can change it, or if it would hide the machine's own defaults.
 */
const char *gemini_launch_settings(struct arena *arena, const struct places *places);
/* Whether Gemini, with its settings in `folder`, trusts a real path. Elsewhere it drops every hook. */
bool gemini_trusts(struct arena *arena, const char *folder, const char *place);
