/* What secrets look like: the names they go by, their shapes, and the options that take them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a variable, option, header or field of this name holds a secret. */
bool secret_name(const char *name, size_t length);
/* The length of the token or private key that starts at `text`, or 0. */
size_t secret_shape(const char *text);

/* A program whose secret follows an option with an innocent name. */
struct secret_option {
    const char *programs;
    const char *separate; /* options whose next word is the secret */
    const char *attached; /* the option that may have the secret joined to it, or NULL */
    bool after_colon;     /* the value is user:password */
};

/* `word` is any word of a command, so that wrappers and subcommands need no knowledge. NULL if none. */
const struct secret_option *secret_option_of(const char *word);
