/* A set of 64-bit marks that threads may share: eight bytes for each thing that a run has to remember. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* A zeroed set is empty. */
struct marks {
    pthread_mutex_t lock;
    uint64_t *slots;
    size_t capacity;
    size_t count;
};

/* The marks that were added last. A zeroed one is empty. */
struct recent {
    _Atomic uint64_t marks[4096];
    _Atomic size_t count;
};

/* Marks are keyed with this process's random seed, so a command cannot make two of them collide. */
uint64_t mark_of_text(uint64_t kind, const char *text);
uint64_t mark_of_file(uint64_t kind, const struct statx *info);

/* Tells whether the mark was new. */
bool marks_add(struct marks *marks, uint64_t mark);
bool marks_has(struct marks *marks, uint64_t mark);
void marks_remove(struct marks *marks, uint64_t mark);

void recent_add(struct recent *recent, uint64_t mark);
bool recent_has(const struct recent *recent, uint64_t mark);
