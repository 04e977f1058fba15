/* `commandEffects`: what the user declares that a program does with the paths among its arguments. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct command_effect {
    const char *name;                 /* a program's basename, or a subcommand */
    bool declared;                    /* `effects` is present */
    unsigned access;                  /* ACCESS_READ and ACCESS_WRITE; 0 when no argument is a path */
    const char *const *unless_option; /* NULL-terminated, or NULL: any of these voids the declaration */
    const struct command_effect *subcommands;
    size_t subcommand_count;
};

struct command_effects {
    const struct command_effect *programs;
    size_t count;
};
