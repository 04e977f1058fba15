/*
 * Puts a relay, which masks secrets, between a run and the agent that reads its output. Hooks cannot do this:
 * Claude Code lets none change a failed command's output, and Codex shows none that of a running one.
 */
#pragma once

#include "policy/config/policy.h"

/* Set by whoever hands a model's command to permwrap-bash. */
#define MASK_VARIABLE "PERMWRAP_MASK"

/* Whether a shell's environment says that a model reads its output. */
bool masked_output_is_wanted(const char *const *environment);
/* In the front: from now on stdout and stderr lead to the relay. If they were a terminal, they are a new one.
 */
int masked_output_start(const struct policy *policy, const char *const *environment, struct error *error);

/* These do nothing without a relay. */

/* In the command's process, before its exec: takes the new terminal as its own, if there is one. */
void masked_output_enter(void);
/*
 * In the front, when the command has ended: waits until all that was written has been passed on. The relay
 * stays only if background jobs `may_remain`.
 */
void masked_output_finish(bool may_remain);
/* After that: waits for the exit of a relay that does not stay. */
void masked_output_collect(void);
