/* The folders that permwrap keeps for a project's commands, and the name that the shim is loaded by. */
#pragma once

#include "policy/base/arena.h"
#include "policy/base/error.h"
#include "policy/base/places.h"
#include "supervisor/context/options.h"

/*
 * Makes the private TMPDIR and the cache. If /tmp is full or read-only it moves the TMPDIR in `places`, so
 * call it before the policy is loaded. `*ret_shim` is a name for the shim that LD_PRELOAD can hold.
 */
int scratch_prepare(struct arena *arena, struct places *places, const struct options *options,
                    const char **ret_shim, struct error *error);
/* Makes a folder, unless there is one of this user's. Anything else under that name is an error. */
int scratch_make_folder(const char *path, struct error *error);
