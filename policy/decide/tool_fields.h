/* The files that a tool call names in other members of its input than `path`. */
#pragma once

#include "policy/decide/judge/judge.h"

/* Adds what the path rules and the guards say about each, at any depth of `input`. */
void tool_fields_judge(const struct judge *judge, const char *tool, const cJSON *input,
                       struct ruling *ruling);
