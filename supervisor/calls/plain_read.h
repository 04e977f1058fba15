/*
 * Most opens read an ordinary file that the policy plainly allows. Such a file is judged by its name and then
 * opened by that same name with symlinks forbidden, which takes half the time of going through a handle.
 */
#pragma once

#include "supervisor/broker/call.h"

/* Returns a descriptor or -ENOENT; or CALL_RETRY if the open is not of that kind, and nothing was done. */
long plain_read_open(struct call *call, int flags);
