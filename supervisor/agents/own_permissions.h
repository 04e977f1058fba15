/*
 * An agent has permission rules and dialogs of its own. Its user's rules must go on holding, and its dialog
 * should not come on top of permwrap's.
 */
#pragma once

#include "supervisor/agents/hook_call.h"

/*
 * An agent matches its rules against the command that the hook gives back, in which the model's is just one
 * quoted word. So this returns `wrapped`, followed by each of the model's commands where no shell gets to it.
 */
const char *own_permissions_show_commands(struct arena *arena, const char *wrapped, const char *command);
/* Whether the agent would put an ask to its user, when permwrap has nobody to ask. */
bool own_permissions_can_ask(const struct hook_call *call);
/*
 * For a call that may go ahead: whether to tell the agent to skip the dialog that it shows by default.
 * Claude alone can be told so, and it still applies its user's deny and ask rules.
 */
bool own_permissions_skip_dialog(const struct hook_call *call);
