/* How a session's project and options reach its runs: through the agent's environment. */
#pragma once

#include "policy/base/json.h"
#include "supervisor/context/options.h"

/* The variables, as an object of strings. `socket` is "" without a session. */
cJSON *carry_variables(const struct places *places, const struct options *options, const char *socket);
/* Puts them in our own environment. */
void carry_export(const struct places *places, const struct options *options, const char *socket);
/* options_parse, on top of the options that a session handed down. */
int carry_parse(struct arena *arena, struct options *options, const struct own_option *own,
                enum operand_order operands, int argc, char **argv, struct error *error);
/* The path of `permwrap-bash`, which takes them up. */
const char *carry_shell(struct arena *arena, const struct places *places);
