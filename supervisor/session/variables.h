/*
 * The environment variables that pass a session's socket, project and options through the agent to its runs.
 */
#pragma once

#include "policy/base/json.h"
#include "supervisor/context/options.h"

#define OPTIONS_VARIABLE "PERMWRAP_OPTIONS"

/* The variables, as an object of strings. `socket` is "" without a session. */
cJSON *session_variables(const struct places *places, const struct options *options, const char *socket);
/* Puts them in our own environment. */
void session_variables_export(const struct places *places, const struct options *options, const char *socket);
/* options_parse, starting from the options that an enclosing session put in the environment. */
int session_options_parse(struct arena *arena, struct options *options, const struct own_option *own,
                          enum operand_order operands, int argc, char **argv, struct error *error);
/* The path of `permwrap-bash`, the shell that agents are given. It reads these variables. */
const char *session_shell_path(struct arena *arena, const struct places *places);
/* Parses a value of OPTIONS_VARIABLE on top of what `options` holds. */
int session_options_read(struct arena *arena, struct options *options, const char *listed,
                         struct error *error);
