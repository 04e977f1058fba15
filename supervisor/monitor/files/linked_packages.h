/*
 * pnpm, bun and uv install a package as hard links to their caches. Patching such a file in place would
 * change it in every project, so the project's name gets a file of its own first.
 */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/* For a file that may be, and is about to be, written. 0 if it is not shared so; else CALL_RETRY or -errno.
 */
int linked_package_detach(struct call *call, const struct target *file);
