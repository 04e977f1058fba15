/* The folders that permwrap keeps for a project's commands, and the name that the shim is loaded by. */
#pragma once

#include "policy/base/arena.h"
#include "policy/base/error.h"
#include "policy/base/places.h"

/* Makes the private TMPDIR and the cache. */
int scratch_prepare(struct arena *arena, const struct places *places, struct error *error);
/* A name for the shim that LD_PRELOAD can hold, or NULL with the cause described. */
const char *scratch_shim(struct arena *arena, const struct places *places, struct error *error);
