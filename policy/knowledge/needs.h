/*
 * Known needs: sets of files outside the project that one piece of work takes together, such as signing a
 * commit. One prompt approves the whole set under a plain name, even where a guard asks about its files.
 */
#pragma once

#include "policy/base/places.h"

/* Wildcards for real paths, separated by spaces. A leading ~/ stands for HOME, and %r/ for the user's
 * /run/user folder. */
struct need {
    const char *name;    /* as saved approvals and `policy allow need` have it */
    const char *purpose; /* completes "Wants to ..." */
    const char *reads;
    const char *writes; /* these may be read too */
};

/* Ends with a NULL name. */
extern const struct need NEEDS[];

/* The need that one access to a real path is part of, or NULL. */
const struct need *need_of_path(struct arena *arena, const struct places *places, const char *real,
                                unsigned access);
/* NULL for NULL or an unknown name. */
const struct need *need_named(const char *name);
