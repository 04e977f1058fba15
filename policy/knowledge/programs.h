/* Recognises the few programs that permwrap treats specially, wherever they are installed. */
#pragma once

#include "policy/base/places.h"

enum known_program { PROGRAM_OTHER, PROGRAM_GIT, PROGRAM_RM };

/* False for a file in a place where a run may have made it, and so may have chosen its name. */
bool program_is_installed(const struct places *places, const char *real);
/* What a program claims to be, by the name of its file. Nothing may be allowed on that alone. */
enum known_program program_by_name(const char *real, const char *const *argv);
/* The same, but PROGRAM_OTHER unless the file is installed. */
enum known_program program_identify(const struct places *places, const char *real, const char *const *argv);
