/* Visits all that a folder holds, without following symlinks. */
#pragma once

#include <sys/stat.h>

#include "policy/base/arena.h"

/* `below` is the entry's path from the top folder. Anything but 0 ends the visit and is its result. */
typedef int tree_visitor(void *context, const char *below, const struct statx *info);

/* Returns 0, the visitor's result, or -errno for a part that cannot be listed. */
int tree_visit(int parent, const char *name, tree_visitor *visit, void *context);
