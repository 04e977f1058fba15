#include "supervisor/broker/marks.h"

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

uint64_t mark_of_text(uint64_t kind, const char *text) {
    uint64_t state = seeded(kind);
    for (; text && *text; text++) {
        state = stir(state, (unsigned char)*text);
    }
    return state ? state : 1;
}

uint64_t mark_of_file(uint64_t kind, const struct statx *info) {
    uint64_t state = stir(stir(seeded(kind), device_of(info)), info->stx_ino);
    if (info->stx_mask & STATX_BTIME) { /* inode numbers are used again */
        state = stir(stir(state, (uint64_t)info->stx_btime.tv_sec), info->stx_btime.tv_nsec);
    }
    return state ? state : 1;
}

/* The slot that holds the mark, or the empty one where it belongs. */
static uint64_t *slot_for(const struct marks *marks, uint64_t mark) {
    size_t at = mark & (marks->capacity - 1);
    while (marks->slots[at] && marks->slots[at] != mark) {
        at = (at + 1) & (marks->capacity - 1);
    }
    return &marks->slots[at];
}

static void enlarge(struct marks *marks) {
    uint64_t *old = marks->slots;
    size_t old_capacity = marks->capacity;
    marks->capacity = old_capacity ? 2 * old_capacity : 64;
    marks->slots =
        memset(must_realloc(NULL, marks->capacity * sizeof *old), 0, marks->capacity * sizeof *old);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i]) {
            *slot_for(marks, old[i]) = old[i];
        }
    }
    free(old);
}

bool marks_add(struct marks *marks, uint64_t mark) {
    pthread_mutex_lock(&marks->lock);
    if (4 * marks->count >= 3 * marks->capacity) {
        enlarge(marks);
    }
    uint64_t *slot = slot_for(marks, mark);
    bool added = !*slot;
    *slot = mark;
    marks->count += added;
    pthread_mutex_unlock(&marks->lock);
    return added;
}

bool marks_has(struct marks *marks, uint64_t mark) {
    pthread_mutex_lock(&marks->lock);
    bool found = marks->count && *slot_for(marks, mark);
    pthread_mutex_unlock(&marks->lock);
    return found;
}

void marks_remove(struct marks *marks, uint64_t mark) {
    pthread_mutex_lock(&marks->lock);
    uint64_t *slot = marks->count ? slot_for(marks, mark) : NULL;
    if (slot && *slot) {
        *slot = 0;
        marks->count--;
        /* The marks that follow may have been pushed past the gap. */
        for (size_t at = (size_t)(slot - marks->slots);
             marks->slots[at = (at + 1) & (marks->capacity - 1)];) {
            uint64_t moved = marks->slots[at];
            marks->slots[at] = 0;
            *slot_for(marks, moved) = moved;
        }
    }
    pthread_mutex_unlock(&marks->lock);
}

void recent_add(struct recent *recent, uint64_t mark) {
    recent->marks[recent->count++ % COUNT(recent->marks)] = mark;
}

bool recent_has(const struct recent *recent, uint64_t mark) {
    size_t i = 0;
    while (i < COUNT(recent->marks) && recent->marks[i] != mark) {
        i++;
    }
    return i < COUNT(recent->marks);
}
