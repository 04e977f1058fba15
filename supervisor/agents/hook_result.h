/* Masks the result that an agent's hook was given after a tool call. */
#pragma once

#include "policy/base/json.h"
#include "policy/config/policy.h"
#include "policy/knowledge/agents.h"

/* The answer in the agent's form, which is empty if the result holds no secret. It takes from `request`. */
cJSON *hook_result_answer(const struct agent *agent, const struct policy *policy, cJSON *request);
