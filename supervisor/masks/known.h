/* The user's secrets, by value. Looking for all of them costs about as much as looking for one. */
#pragma once

#include <stdint.h>

#include "policy/base/arena.h"
#include "supervisor/masks/values.h"

enum { MOST_KNOWN_VALUES = 16384, KNOWN_HASH_BITS = 16, KNOWN_CHAINS = 1024 };

/* A zeroed one knows nothing. */
struct known_values {
    struct arena memory;
    size_t count;
    uint64_t starts[(1 << KNOWN_HASH_BITS) / 64]; /* a bit for each hash that a value is filed under */
    const struct known_value *chains[KNOWN_CHAINS];
};

void known_add_environment(struct known_values *known, const char *const *environment);
/* One line of a protected file: NAME=value, `name: value`, JSON members, or bare keys. */
void known_add_line(struct known_values *known, struct piece line);
/* A whole protected file. */
void known_add_file(struct known_values *known, const char *text);
/* A file of one word is a password by itself, as Docker's secrets are. Any other adds nothing. */
void known_add_lone_word(struct known_values *known, const char *text);

typedef void known_visitor(void *context, struct piece secret);
void known_find(const struct known_values *known, struct piece text, known_visitor *found, void *context);
