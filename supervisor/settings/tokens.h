/* Finds out which host each credential in a settings file is for, and gives it a stand-in. */
#pragma once

#include "supervisor/settings/copy.h"

/* A key and its value, without quotes. */
struct settings_entry {
    const char *section;   /* the same pointer for the keys of one section; NULL at the top */
    const char *outermost; /* the section at the top that it lies in */
    const char *key;
    const char *value;
};

/* A URL's user or password is an entry with one of these keys, in a section that is the URL's host. */
#define LOGIN_USER "user of a URL"
#define LOGIN_PASSWORD "password of a URL"

/* Adds the tokens, references, registries, stores and proxies among a file's entries to `copy`. */
void tokens_find(struct arena *arena, const struct settings_kind *file, const struct settings_entry *entries,
                 size_t count, struct settings_copy *copy);
/* What a credential's value is to be in the copy, or NULL if it is to be left out. */
const char *tokens_replace(struct arena *arena, const struct settings_copy *copy, const char *key,
                           const char *value);
