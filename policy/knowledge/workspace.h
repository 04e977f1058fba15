/*
 * A project can be one package of a workspace whose root lies above it. Its tools then use the root's lock
 * file and settings, and the other packages. Both functions look at the disk.
 */
#pragma once

#include "policy/base/places.h"

/* Whether building the project needs this access to a real path outside it. */
bool workspace_needs(const struct places *places, struct arena *arena, const char *real, unsigned access);
/* The root of the outermost workspace above the project, or NULL. */
const char *workspace_root(const struct places *places, struct arena *arena);
