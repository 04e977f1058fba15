/* Where toolchains are installed, by the PATH and the variables that permwrap was started with. */
#pragma once

#include "policy/knowledge/baseline.h"

void toolchains_add(struct baseline *baseline, struct arena *arena, const char *const *environment);

/* The folders of HOME where people keep links to programs, separated by spaces. Changing them is guarded. */
extern const char TOOL_LINK_FOLDERS[];
/*
 * The real path of the program that an absolute name in one of those leads to. NULL for any other name, and
 * if a command could have bent a link on the way.
 */
const char *toolchains_linked_tool(const struct places *places, struct arena *arena, const char *name);

/* Whether a file is a linked tool, by the name that it was `called` (or NULL), or the project's workspace
 * needs it. Such files are too many to list at every start. */
bool toolchains_need(const struct places *places, struct arena *arena, const char *real, const char *called,
                     unsigned access);
