/* The lists of paths in the tables of needs and probes. */
#pragma once

#include "policy/base/places.h"

/*
 * `list` is NULL, or wildcards for real paths, separated by spaces. One may start with ~/ for HOME, %c/ for
 * XDG_CONFIG_HOME, or %r/ for XDG_RUNTIME_DIR and the user's folder in /run/user.
 */
bool path_is_listed(struct arena *arena, const struct places *places, const char *real, const char *list);
