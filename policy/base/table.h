/* A hash table from strings to pointers. It is not thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "policy/base/arena.h"

struct table_entry {
    const char *key;
    void *value;
};

/* A zeroed table is empty. To visit all entries, go through `slots` and skip those without a key. */
struct table {
    struct table_entry *slots;
    size_t capacity;
    size_t count;
};

uint64_t table_hash(const char *key);
/* NULL if absent. An entry moves at the next table_put. */
struct table_entry *table_find(const struct table *table, const char *key);
/* Finds or adds an entry. A new one has a copy of the key and a NULL value. */
__attribute__((returns_nonnull)) struct table_entry *table_put(struct table *table, struct arena *arena,
                                                               const char *key);
/* Adds a key and tells whether it was new. */
bool table_add(struct table *table, struct arena *arena, const char *key);
