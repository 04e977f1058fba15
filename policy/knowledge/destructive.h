/* The commands that remove or overwrite. An approval of one is for its exact text, never for all like it. */
#pragma once

#include <stdbool.h>

/* `subcommand` is "" if the program has none. `argv` is NULL-terminated, and starts with the program. */
bool command_destroys(const char *name, const char *subcommand, const char *const *argv);
