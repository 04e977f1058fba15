/* What secrets look like: the names they go by, their shapes, and the options that take them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a variable, option, header or field of this name holds a secret. */
bool secret_name(const char *name, size_t length);
/* The length of the token or private key that starts at `text`, or 0. */
size_t secret_shape(const char *text);
bool secret_starts_private_key(const char *text);
/* `$TOKEN` and `$(command)` only say where a secret comes from. */
bool secret_is_reference(const char *value, size_t length);
/* Whether such a name only switches something on or off, as `log.showSignature` and `--skip-auth` do. */
bool secret_name_is_switch(const char *name, size_t length);
/* `true`, `off` and their like, whatever the name is that they stand under. */
bool secret_is_switch(const char *value, size_t length);
/* The length of a string's content up to its closing quote, or to the end of the line. */
size_t secret_quoted_length(const char *content, char quote);

/* The parts of scheme://user:password@host. A length is 0 for a part that is missing. */
struct url_login {
    size_t user_length;
    const char *password;
    size_t password_length;
};

/* `at` follows the slashes. */
struct url_login secret_url_login(const char *at);

/* A program whose secret follows an option with an innocent name. */
struct secret_option {
    const char *programs;
    const char *separate; /* options whose next word is the secret */
    const char *attached; /* the option that may have the secret joined to it, or NULL */
    bool after_colon;     /* the value is user:password */
};

/* `word` is any word of a command, so that wrappers and subcommands need no knowledge. NULL if none. */
const struct secret_option *secret_option_of(const char *word);
