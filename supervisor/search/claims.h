/*
 * Keeps a command from moving a protected file into a tree while a searcher runs there. The output would be
 * thrown away, but the time that the searcher takes could tell what the file holds.
 *
 * Searches and moves of all runs each claim their paths first, and then look for a claim of the other kind,
 * so at least one sees the other. A search gives way, and a move waits until it has.
 */
#pragma once

#include <stdint.h>

#include "policy/base/arena.h"
#include "policy/base/places.h"

struct claims {
    enum claimant { CLAIM_TO_SEARCH, CLAIM_TO_MOVE } claimant;
    int file; /* closing it drops them */
    uint64_t *keys;
    size_t count;
};

/* `file` is negative if that fails. */
struct claims claims_open(const struct places *places, enum claimant claimant);
bool claims_add(struct claims *claims, struct arena *arena, const char *real);
/* Whether the other kind has claimed one of these paths, or one above or below it. */
bool claims_are_contested(const struct claims *claims);
