/* Finds the folders that one rule can stand for, because everything in them was used. */
#pragma once

#include "policy/base/table.h"

struct cover {
    struct arena *arena;
    const struct table *used; /* absolute paths */
    struct table folders;
};

struct cover cover_new(struct arena *arena, const struct table *used);
/* The highest folder above a path that holds several used paths and, on disk, nothing else; or NULL. */
const char *cover_folder(struct cover *cover, const char *path, bool (*may_cover)(const char *, const void *),
                         const void *context);
