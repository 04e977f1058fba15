/*
 * Keeps a writable copy of a download cache. Commands can rearrange the copy at any moment, so no symlink is
 * followed on the way to a write. A failure only costs the tool a download, and is not reported.
 */
#pragma once

#include <stdbool.h>

#include "policy/base/arena.h"

struct mirror {
    const char *source; /* both are real paths */
    const char *copy;
    int installed_at; /* folders at this depth become links; or 0 */
    bool (*may_read)(const void *context, struct arena *arena, const char *real);
    const void *context;
};

/* Carries over what has changed since the last time. Files that never change become links. */
void mirror_update(const struct mirror *mirror);
/* Makes `path` a symlink to `target`. If that is NULL, removes a symlink that is there. */
void mirror_link(struct arena *arena, const char *target, const char *path);
