#include "supervisor/kernel/hash_set.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "policy/base/arena.h"
#include "supervisor/kernel/handle.h"

static uint64_t stir(uint64_t state, uint64_t word) {
    unsigned __int128 product = (unsigned __int128)(state ^ word) * 0x9e3779b97f4a7c15;
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) + state;
}

static uint64_t seeded(uint64_t kind) {
    uint64_t seed = 0;
    memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof seed);
    return stir(seed, kind);
}

uint64_t hash_text(uint64_t kind, const char *text) {
    uint64_t state = seeded(kind);
    for (; text && *text; text++) {
        state = stir(state, (unsigned char)*text);
    }
    return state ? state : 1;
}

uint64_t hash_file(uint64_t kind, const struct statx *info) {
    uint64_t state = stir(stir(seeded(kind), device_of(info)), info->stx_ino);
    if (info->stx_mask & STATX_BTIME) { /* inode numbers are used again */
        state = stir(stir(state, (uint64_t)info->stx_btime.tv_sec), info->stx_btime.tv_nsec);
    }
    return state ? state : 1;
}

/* The slot that holds the hash, or the empty one where it belongs. */
static uint64_t *slot_for(const struct hash_set *set, uint64_t hash) {
    size_t at = hash & (set->capacity - 1);
    while (set->slots[at] && set->slots[at] != hash) {
        at = (at + 1) & (set->capacity - 1);
    }
    return &set->slots[at];
}

static void enlarge(struct hash_set *set) {
    uint64_t *old = set->slots;
    size_t old_capacity = set->capacity;
    set->capacity = old_capacity ? 2 * old_capacity : 64;
    set->slots = memset(must_realloc(NULL, set->capacity * sizeof *old), 0, set->capacity * sizeof *old);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i]) {
            *slot_for(set, old[i]) = old[i];
        }
    }
    free(old);
}

bool hash_set_add(struct hash_set *set, uint64_t hash) {
    pthread_mutex_lock(&set->lock);
    if (4 * set->count >= 3 * set->capacity) {
        enlarge(set);
    }
    uint64_t *slot = slot_for(set, hash);
    bool added = !*slot;
    *slot = hash;
    set->count += added;
    pthread_mutex_unlock(&set->lock);
    return added;
}

bool hash_set_has(struct hash_set *set, uint64_t hash) {
    pthread_mutex_lock(&set->lock);
    bool found = set->count && *slot_for(set, hash);
    pthread_mutex_unlock(&set->lock);
    return found;
}

void hash_set_remove(struct hash_set *set, uint64_t hash) {
    pthread_mutex_lock(&set->lock);
    uint64_t *slot = set->count ? slot_for(set, hash) : NULL;
    if (slot && *slot) {
        *slot = 0;
        set->count--;
        /* The hashes that follow may have been pushed past the gap. */
        for (size_t at = (size_t)(slot - set->slots); set->slots[at = (at + 1) & (set->capacity - 1)];) {
            uint64_t moved = set->slots[at];
            set->slots[at] = 0;
            *slot_for(set, moved) = moved;
        }
    }
    pthread_mutex_unlock(&set->lock);
}

void hash_ring_add(struct hash_ring *ring, uint64_t hash) {
    ring->hashes[ring->count++ % COUNT(ring->hashes)] = hash;
}

bool hash_ring_has(const struct hash_ring *ring, uint64_t hash) {
    size_t i = 0;
    while (i < COUNT(ring->hashes) && ring->hashes[i] != hash) {
        i++;
    }
    return i < COUNT(ring->hashes);
}
