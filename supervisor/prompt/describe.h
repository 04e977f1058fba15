/* A prompt in words. */
#pragma once

#include "supervisor/prompt/prompt.h"

/* Adds lines that are safe to show on a terminal: a heading, who asks, each open ask, its rule and grant. */
void prompt_describe(struct text *out, const struct prompt *prompt);
/* prompt_to_json, with those lines as `text`. */
cJSON *prompt_to_described_json(const struct prompt *prompt);
/* Adds a line for what is asked and one for its rule, each after a newline, for an agent's own prompt. */
void describe_ask_briefly(struct text *out, const struct decision *ask);
