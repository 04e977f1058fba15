/*
 * Keeps two runs from renaming the same things at once. Otherwise one could put a folder under a name that
 * the other has judged as a file's, or move something into a folder whose contents the other has listed.
 *
 * Only renames that touch the same entry, or one inside the other, wait for each other, and not for long.
 */
#pragma once

#include "supervisor/monitor/call/call.h"

/*
 * Locks two real paths until the attempt ends. Call it without the `names` lock, since it may wait. Returns
 * 0, or -errno with the refusal noted.
 */
int rename_lock(struct call *call, const char *from, const char *to);
