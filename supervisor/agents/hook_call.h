/* Judges the tool call that an agent's hook was given. */
#pragma once

#include "policy/base/json.h"
#include "policy/decide/judge/judge.h"
#include "policy/knowledge/agents.h"
#include "supervisor/context/options.h"

struct hook_call {
    const struct agent *agent;
    const struct judge *judge;
    const struct options *options;
    const cJSON *request; /* tool_name, tool_input, cwd, ... */

    struct ruling ruling;
    const struct decision *protected_file; /* as in struct tool_approval */
    const char *summary;
    const char *shell_patch; /* the patch in a command that the agent applies itself; or NULL */
    bool is_command;
    bool run_will_ask; /* about the command's text, which is left to the run */
    /* If set, the call may only go ahead with this member of its input changed. */
    const char *changed_key;
    const char *changed_value;
};

/* Fails for a call that cannot be judged. */
int hook_call_judge(struct hook_call *call, struct error *error);
/* To be called once all that the ruling asks has been approved. */
void hook_call_goes_ahead(const struct hook_call *call);
