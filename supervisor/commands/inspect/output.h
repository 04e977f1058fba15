/* What `check` and `policy` print. */
#pragma once

#include <cjson/cJSON.h>

#include "policy/base/text.h"

enum { INSPECT_ERROR = 2 };

/* A line for people, in which a rule's or a path's text stays text. */
__attribute__((format(printf, 2, 3))) void output_line(struct text *out, const char *format, ...);
/* Adds a value as one line, and deletes it. */
void output_json(struct text *out, cJSON *value);
/* Writes the text to stdout and empties it. Reports a failure. */
bool output_flush(struct text *out);
