/* An approval. It answers asks and never lifts a deny. */
#pragma once

#include "policy/rules/ruling.h"

struct grant {
    const char *surface;
    unsigned access; /* read approval is not write approval; one that is not saved yet may have both bits */
    const char *pattern;
    bool exact;       /* the pattern is a literal value; only such grants answer a guard or a floor */
    const char *file; /* where it is saved, or NULL */
};

bool grant_covers(const struct grant *grant, const struct decision *ask);
/* The first that covers the ask, or NULL. */
const struct grant *grant_find(const struct grant *grants, size_t count, const struct decision *ask);
/* A grant for all that a folder holds covers the folder too. Returns the length of its name, or 0. */
size_t grant_folder_length(const struct grant *grant);
/* The surface as a config names it: with _read or _write if it has directions and the grant is for one. */
const char *grant_surface(struct arena *arena, const struct grant *grant);
