/*
 * A file's ACLs and its extended attributes named `user.*`, as a text that a record can hold. It has a line
 * NAME=VALUE for each, in hex and sorted, so equal texts mean equal attributes.
 */
#pragma once

#include "policy/base/arena.h"

/*
 * Of `name` in a folder, or with an empty name of the handle itself. NULL if they cannot be read, or take
 * more room than a record has.
 */
const char *attributes_read(struct arena *arena, int folder, const char *name);
/* Gives the handle's file these and no others. Returns 0 or -errno. */
int attributes_write(struct arena *arena, int handle, const char *text);
