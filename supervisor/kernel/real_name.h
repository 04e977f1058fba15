/* The real path of an open file. */
#pragma once

#include "supervisor/kernel/handle.h"

/* Every call below a folder takes time in proportion to the length of its path, so that has a limit. */
enum { LONGEST_REAL_NAME = 32 << 10 };

/*
 * Yields the real path and returns 0; or returns 1 with the name that the file was removed from, in that
 * folder's present place. What never had a name, such as a pipe, lacks the leading slash.
 *
 * Only a folder can be named past PATH_MAX: other files give -ENAMETOOLONG. Past the limit above, -E2BIG.
 */
int real_name(int handle, const struct statx *info, struct arena *arena, const char **ret_name);
