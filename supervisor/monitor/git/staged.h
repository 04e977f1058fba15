/*
 * git reads a tracked file whenever its times leave a doubt that it is unchanged, as after a clone. For a
 * protected file such as a committed `.env`, that would ask, and a refusal would break `git diff`.
 */
#pragma once

#include "supervisor/monitor/paths/resolve.h"

/*
 * If the caller is git, and a protected file holds just what is staged, returns a descriptor on a copy of
 * that. Otherwise -ENOENT, and the read is to be judged as usual.
 */
int staged_open(struct call *call, const struct target *file);
