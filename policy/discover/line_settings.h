/* The commands in a TOML or YAML setting. It goes by lines and does not check the syntax. */
#pragma once

#include "policy/base/arena.h"

/*
 * The value of each of the space-separated `keys` as shell text, and NULL after the last. A list gives its
 * items one by one and also joined, and the `args` of a command follow it.
 */
const char *const *line_settings_commands(struct arena *arena, const char *text, const char *keys);
