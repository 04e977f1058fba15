/* What the usual folders of a Linux machine are for. */
#pragma once

#include "policy/base/places.h"

/* Whether a real folder holds things that have nothing to do with each other, as HOME, ~/.config and /tmp do.
 */
bool folder_is_mixed(const struct places *places, const char *real);
/* Whether tools keep their folders in this one or below it. Any of them may make it, as empty it opens
 * nothing. */
bool folder_holds_tool_folders(const struct places *places, const char *real);
/* The folder that a tool keeps for itself and that a real path is or lies in, such as ~/.cache/NAME; or NULL.
 */
const char *folder_of_tool(struct arena *arena, const struct places *places, const char *real);
