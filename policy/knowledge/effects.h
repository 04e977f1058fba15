/* `commandEffects`: what the user declares that a program does to the paths it is given. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct command_effects {
    const char *name;                  /* a program's basename, or a subcommand */
    bool declared;                     /* `effects` is given; if not, only the subcommands say anything */
    unsigned access;                   /* read and write bits; none means that no argument is a path */
    const char *const *unless_options; /* NULL-terminated, never NULL: any of these voids the declaration */
    const struct command_effects *subcommands;
    size_t subcommand_count;
};
