/*
 * Known needs: sets of files outside the project that one piece of work takes together, such as signing a
 * commit. One prompt approves the whole set under a plain name, even where a guard asks about its files.
 */
#pragma once

#include "policy/base/places.h"

/* The lists are those of path_lists.h. */
struct need {
    const char *name;    /* as saved approvals and `policy allow need` have it */
    const char *purpose; /* completes "Wants to ..." */
    const char *reads;
    const char *writes;  /* these may be read too */
    const char *sockets; /* these may be connected to, but not replaced */
};

/* Ends with a NULL name. */
extern const struct need NEEDS[];

/* The need that one access to a real path is part of, or NULL. A connect has ACCESS_CONNECT too. */
const struct need *need_of_path(struct arena *arena, const struct places *places, const char *real,
                                unsigned access);
/* NULL for NULL or an unknown name. */
const struct need *need_named(const char *name);

/* The folder of HOME whose files gpg-agent's main socket would hand out. */
#define GPG_PRIVATE_KEYS ".gnupg/private-keys-v1.d"
/* For that socket: the one on which the same agent signs, but exports and changes no key. Else NULL. */
const char *need_restricted_socket(struct arena *arena, const struct places *places, const char *real);
