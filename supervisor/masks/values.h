/*
 * Whether a value is worth hiding from a model. The log may mask too much, but a model that cannot see
 * "production" or "postgres" cannot do its work.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A stretch of a longer text. */
struct piece {
    const char *at;
    size_t length;
};

enum secrecy {
    SECRECY_NONE,
    SECRECY_WEAK,   /* it could be an ordinary word, and counts only beside its name */
    SECRECY_STRONG, /* wherever it turns up, it is the secret */
};

/* For the value of a variable or a setting that is known to be the user's real one. */
enum secrecy secrecy_of(struct piece name, struct piece value, bool is_in_protected_file);
/* For the password in a URL. */
enum secrecy secrecy_of_password(struct piece password);

/* Whether the name is that of a secret, and not of something about one, such as TOKEN_EXPIRY. */
bool name_is_of_secret(struct piece name);
/* Whether its value is no secret, however it looks: CLIENT_ID, GIT_SHA, NEXT_PUBLIC_KEY. */
bool name_is_harmless(struct piece name);
/* Whether it is long and mixed as a generated key is. */
bool value_looks_random(struct piece value);
/* Whether it only stands for a secret: a default, an example, a variable's name, a stand-in or a mask. */
bool value_is_placeholder(struct piece value);
bool value_is_path(struct piece value);
bool value_has_letter_and_digit(struct piece value);
/* The longest run of letters and digits in it. */
size_t value_longest_run(struct piece value);
