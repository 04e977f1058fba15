/* git's index, in the format of gitformat-index(5). `git status` rewrites it just to refresh the times in it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "policy/base/arena.h"

#define GIT_INDEX_NAME "index"

/*
 * Zeroes all that such a refresh may change, and returns the length of what is staged, which comes first.
 * Returns 0 for anything but an index with SHA-1 hashes.
 */
size_t git_index_strip(unsigned char *bytes, size_t length);
/* The hash in the first entry for a name from the top of the work tree, in hex; or NULL. */
const char *git_index_find(struct arena *arena, const unsigned char *bytes, size_t length, const char *name);
