/* Edits an agent's JSON settings in place, so that comments, order and layout stay as the user left them. */
#pragma once

#include "policy/base/error.h"
#include "policy/base/json.h"

struct settings_file {
    struct arena *arena;
    const char *path;
    const char *text; /* always a valid object */
    bool exists;
};

/* A missing or blank file is an empty object. An invalid one is an error that names the line. */
int edit_read(struct settings_file *file, struct arena *arena, const char *path, struct error *error);
int edit_write(const struct settings_file *file, struct error *error);

/* `keys` is a NULL-terminated path of members, and a value is JSON text. */

/* The value as it is written, or NULL. */
const char *edit_get(const struct settings_file *file, const char *const *keys);
/* How many of the keys, from the first, are there. */
size_t edit_depth(const struct settings_file *file, const char *const *keys);
/* Makes the objects on the way. False if something else is in their place. */
bool edit_set(struct settings_file *file, const char *const *keys, const char *value);
void edit_remove(struct settings_file *file, const char *const *keys);
/* Whether the value is an object or an array without so much as a comment in it. */
bool edit_is_empty(const struct settings_file *file, const char *const *keys);

/* For an array: its first element that `matches`, as it is written, or NULL. */
typedef bool edit_match(const char *element, const void *context);
const char *edit_find(const struct settings_file *file, const char *const *keys, edit_match *matches,
                      const void *context);
/* Puts `value` in that element's place, or else at the end; NULL removes the element. False as above. */
bool edit_put(struct settings_file *file, const char *const *keys, edit_match *matches, const void *context,
              const char *value);
