/* Small additions to cJSON for the JSON lines that permwrap reads and writes. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>

#include "policy/base/arena.h"

/* Adds a string, as valid UTF-8. NULL adds nothing. */
void json_add_text(cJSON *object, const char *key, const char *value);
/* Adds a NULL-terminated list of strings, as valid UTF-8. NULL adds nothing. */
void json_add_list(cJSON *object, const char *key, const char *const *values);
/* A member's string, or NULL if it is absent or of another type. */
const char *json_text(const cJSON *object, const char *key);
/* Whether a member is `true`. */
bool json_flag(const cJSON *object, const char *key);
/* A member's whole number, or 0 if it is absent, negative, of another type or past 2^53. */
long json_count(const cJSON *object, const char *key);
/* The strings in a member's array, NULL-terminated; none if it is absent. They stay in `object`. */
const char **json_list(struct arena *arena, const cJSON *object, const char *key);
/* Writes a value and a newline with one write call. Returns 0 or -errno. */
int json_write_line(int fd, const cJSON *value);
