#include "policy/base/table.h"

#include <string.h>

uint64_t table_hash(const char *key) {
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a. Stored folder names depend on it. */
    for (; *key; key++) {
        hash = (hash ^ (unsigned char)*key) * 0x100000001b3;
    }
    return hash;
}

static struct table_entry *slot_for(const struct table *table, const char *key) {
    uint64_t hash = table_hash(key);
    for (size_t at = hash ^ hash >> 32;; at++) {
        struct table_entry *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->key || strcmp(slot->key, key) == 0) {
            return slot;
        }
    }
}

struct table_entry *table_find(const struct table *table, const char *key) {
    struct table_entry *slot = table->count ? slot_for(table, key) : NULL;
    return slot && slot->key ? slot : NULL;
}

static void enlarge(struct table *table, struct arena *arena) {
    struct table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 16;
    table->slots = arena_alloc(arena, table->capacity * sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].key) {
            *slot_for(table, old.slots[i].key) = old.slots[i];
        }
    }
}

struct table_entry *table_put(struct table *table, struct arena *arena, const char *key) {
    if (2 * table->count >= table->capacity) {
        enlarge(table, arena);
    }
    struct table_entry *slot = slot_for(table, key);
    if (!slot->key) {
        slot->key = arena_strdup(arena, key);
        table->count++;
    }
    return slot;
}

bool table_add(struct table *table, struct arena *arena, const char *key) {
    size_t before = table->count;
    table_put(table, arena, key);
    return table->count > before;
}
