/* A sealed run is one in which no foreign code can start, so that the shim may check the rules itself. */
#pragma once

#include "policy/base/places.h"
#include "policy/shell/script.h"

/* Whether the text names only simple system tools, and the environment can make none of them load code. */
bool sealed_fits(struct arena *arena, const struct places *places, const struct shell_script *script,
                 const char *const *environment);
/* Whether a name, looked up on PATH, is a system program that the project cannot have put there. */
bool sealed_finds_system_program(struct arena *arena, const struct places *places, const char *name,
                                 const char *const *environment, const char **ret_real);
/* Whether a sealed run may start this real file. */
bool sealed_may_run(const char *real, const char *const *argv);
