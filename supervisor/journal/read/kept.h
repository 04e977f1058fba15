/* Finds the old version of a file in the store. */
#pragma once

#include "supervisor/journal/read/history.h"

/* These return a path in the store, or NULL. */
const char *kept_copy(const struct history *history, struct arena *arena, const struct file_node *node);
/* The file itself, which may have been written to since. */
const char *kept_link(const struct history *history, struct arena *arena, const struct file_node *node,
                      struct file_state *ret_state);
/* Whichever has the old bytes. */
const char *kept_content(const struct history *history, struct arena *arena, const struct file_node *node);
/* 1 if `name` in `folder` has the old bytes, 0 if it has others, and -1 if that cannot be told. */
int kept_matches(const struct history *history, const struct file_node *node, int folder, const char *name);
