/*
 * What the user has just allowed a confined agent's tool to do, so that the syscalls which follow need not
 * ask again. The hook that asked and the supervisors are forks of one process, and share this in memory.
 */
#pragma once

#include "policy/rules/ruling.h"

/* How long an answer for one action holds for a confined agent, whose run is not one action. */
enum { AGENT_ANSWER_MS = 60 * 1000 };

/* Makes the table for this process and its later forks. Without it, nothing is granted. 0 or -errno. */
int tool_grants_share(void);
void tool_grants_add(const struct decision *approved);
/* With `only_reads`, for a program that searches on a tool's behalf. */
bool tool_grants_cover(const struct decision *ask, bool only_reads);
/* For a write by an agent with no hook: if that is to a temporary name, it may go on to the real one. */
void tool_grants_add_draft(const struct decision *approved);
/* For a new file that a run makes for the agent, which then finishes it. */
void tool_grants_add_file(const char *real);

/* These grant nothing. They tell a host that a tool wants from one that the agent calls by habit. */
void tool_grants_note_call(const char *summary);
bool tool_grants_mention(const char *host);
/* Nor do these. They tell whether a command has just asked to read a file that its text names. */
void tool_grants_note_named(const struct decision *ask);
bool tool_grants_was_named(const struct decision *ask);
