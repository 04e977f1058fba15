/* Tells which listings still hold. That takes a stat for each, so many are shared among the CPUs. */
#pragma once

#include "supervisor/search/listing.h"

/*
 * Sets to NULL each listing whose folder has changed, and returns how many are NULL then. They are of folders
 * at or below `real`, on which `root` is a handle.
 */
size_t freshness_drop_stale(int root, const char *real, struct folder_listing **listings, size_t count);
