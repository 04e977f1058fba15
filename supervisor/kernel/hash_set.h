/* A set of 64-bit hashes that threads may share: eight bytes for each thing that a run has to remember. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* A zeroed set is empty. */
struct hash_set {
    pthread_mutex_t lock;
    uint64_t *slots;
    size_t capacity;
    size_t count;
};

/* Keeps only the hashes that were added last. A zeroed one is empty. */
struct hash_ring {
    _Atomic uint64_t hashes[4096];
    _Atomic size_t count;
};

/* Hashes are keyed with this process's random seed, so a command cannot make two of them collide. */
uint64_t hash_text(uint64_t kind, const char *text);
uint64_t hash_file(uint64_t kind, const struct statx *info);

/* Tells whether the hash was new. */
bool hash_set_add(struct hash_set *set, uint64_t hash);
bool hash_set_has(struct hash_set *set, uint64_t hash);
void hash_set_remove(struct hash_set *set, uint64_t hash);

void hash_ring_add(struct hash_ring *ring, uint64_t hash);
bool hash_ring_has(const struct hash_ring *ring, uint64_t hash);
