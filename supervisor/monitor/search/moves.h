/* The part of a rename or a link in search/claims.h. */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/*
 * If `from` may be or hold a protected file, ends the searches without traps around both names, and lets none
 * start until the attempt ends. Returns 0, or -errno with the refusal noted.
 */
int search_make_way(struct call *call, const struct target *from, const struct target *to);
