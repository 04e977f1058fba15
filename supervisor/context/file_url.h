/*
 * A session hands its project's name to runs through the agent, which keeps strings as Unicode and would
 * damage any other bytes. So a name that is not UTF-8 travels as a file:// URL.
 */
#pragma once

#include "policy/base/arena.h"

/* An absolute path as it is if it is UTF-8, else as a URL. */
const char *file_url_if_needed(struct arena *arena, const char *path);
/* The path in a file:/// URL. Any other text is returned as it is. */
const char *file_url_decode(struct arena *arena, const char *text);
