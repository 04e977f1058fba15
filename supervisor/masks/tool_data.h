/* Masks in the JSON of a tool's result, and in that of a call. */
#pragma once

#include "policy/base/json.h"
#include "policy/config/policy.h"

/*
 * Masks every string in place, at any depth. Returns whether any has changed. `file` is NULL, or the absolute
 * name of the file that the agent has attached to a message as this text. Of an agent's login nothing is
 * left.
 */
bool mask_result(const struct policy *policy, cJSON *result, const char *file);
/* Whether a call could write a mask into a file, in place of the secret that it stands for. */
bool call_would_write_mask(const char *tool, const cJSON *input);
