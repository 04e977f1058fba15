#include "policy/rules/merge.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "policy/base/table.h"

const struct surface *permission_find(const struct permission *permission, const char *name) {
    for (size_t i = 0; i < permission->count; i++) {
        if (strcmp(permission->surfaces[i].name, name) == 0) {
            return &permission->surfaces[i];
        }
    }
    return NULL;
}

/* `weak` with room for the entries of `strong`, and a table from each pattern to its entry. */
static struct surface widen(struct arena *arena, const struct surface *weak, const struct surface *strong,
                            struct table *ret_patterns) {
    struct surface wide = *strong;
    wide.is_map = true;
    wide.entries = arena_alloc(arena, (weak->count + strong->count) * sizeof *wide.entries);
    for (wide.count = 0; wide.count < weak->count; wide.count++) {
        wide.entries[wide.count] = weak->entries[wide.count];
        table_put(ret_patterns, arena, weak->entries[wide.count].pattern)->value = &wide.entries[wide.count];
    }
    return wide;
}

/* The explicit entries come last, also those whose pattern the bare surface has. */
static struct surface put_after(struct arena *arena, const struct surface *bare, const struct surface *own) {
    struct table patterns = {0};
    struct surface joined = widen(arena, bare, own, &patterns);
    for (size_t i = 0; i < own->count; i++) {
        struct entry entry = own->entries[i];
        const struct table_entry *known = table_find(&patterns, entry.pattern);
        if (known) {
            struct entry *earlier = known->value;
            entry.replaced = &bare->entries[earlier - joined.entries];
            earlier->pattern = NULL;
        }
        joined.entries[joined.count++] = entry;
    }
    size_t kept = 0;
    for (size_t i = 0; i < joined.count; i++) {
        if (joined.entries[i].pattern) {
            joined.entries[kept++] = joined.entries[i];
        }
    }
    joined.count = kept;
    return joined;
}

struct permission merge_split_directions(struct arena *arena, const struct permission *scope) {
    static const char *const families[][3] = {
        {"path", "path_read", "path_write"},
        {"external_directory", "external_directory_read", "external_directory_write"},
    };
    struct permission split = *scope;
    for (size_t family = 0; family < COUNT(families); family++) {
        const char *const *names = families[family];
        const struct permission before = split;
        const struct surface *bare = permission_find(&before, names[0]);
        if (!bare) {
            continue;
        }
        split = (struct permission){arena_alloc(arena, (before.count + 1) * sizeof *split.surfaces), 0};
        for (const struct surface *at = before.surfaces; at < before.surfaces + before.count; at++) {
            for (size_t direction = 1; at == bare && direction <= 2; direction++) {
                const struct surface *own = permission_find(&before, names[direction]);
                split.surfaces[split.count] = own ? put_after(arena, bare, own) : *bare;
                split.surfaces[split.count++].name = names[direction];
            }
            if (at != bare && strcmp(at->name, names[1]) != 0 && strcmp(at->name, names[2]) != 0) {
                split.surfaces[split.count++] = *at;
            }
        }
    }
    return split;
}

static struct surface merge_surface(struct arena *arena, const struct surface *weak,
                                    const struct surface *strong) {
    bool both_maps = weak->is_map && strong->is_map;
    struct table patterns = {0};
    struct surface merged = widen(arena, weak, strong, &patterns);
    struct entry *fresh = arena_alloc(arena, strong->count * sizeof *fresh);
    for (size_t i = 0; i < strong->count; i++) {
        const struct table_entry *known = table_find(&patterns, strong->entries[i].pattern);
        struct entry *place = known ? known->value : &merged.entries[merged.count++];
        fresh[i] = strong->entries[i];
        if (known) {
            fresh[i].replaced = &weak->entries[place - merged.entries];
        }
        *place = fresh[i];
    }
    if (!both_maps) {
        merged = *strong;
        merged.entries = fresh;
    }
    return merged;
}

/* The number that JavaScript sorts a key by, or UINT32_MAX if it is no array index. */
static uint32_t array_index(const char *key) {
    size_t digits = 0;
    while (key[digits] >= '0' && key[digits] <= '9') {
        digits++;
    }
    if (digits == 0 || digits > 10 || key[digits] || (key[0] == '0' && digits > 1)) {
        return UINT32_MAX;
    }
    unsigned long long number = strtoull(key, NULL, 10);
    return number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
}

static int compare_ranks(const void *left, const void *right) {
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

/* Orders items that each start with their key. */
static void *integers_first(struct arena *arena, void *items, size_t count, size_t size) {
    uint64_t *ranks = arena_alloc(arena, count * sizeof *ranks);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = array_index(*(const char **)((char *)items + i * size));
        any |= index != UINT32_MAX;
        ranks[i] = (uint64_t)index << 32 | i;
    }
    if (!any) {
        return items;
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    char *sorted = arena_alloc(arena, count * size);
    for (size_t i = 0; i < count; i++) {
        memcpy(sorted + i * size, (char *)items + (ranks[i] & UINT32_MAX) * size, size);
    }
    return sorted;
}

struct permission merge_scopes(struct arena *arena, const struct permission *scopes, size_t count) {
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most += scopes[i].count;
    }
    struct permission merged = {arena_alloc(arena, most * sizeof *merged.surfaces), 0};
    struct table names = {0};
    for (const struct permission *scope = scopes; scope < scopes + count; scope++) {
        for (size_t i = 0; i < scope->count; i++) {
            struct table_entry *known = table_put(&names, arena, scope->surfaces[i].name);
            struct surface *weak = known->value;
            if (weak) {
                *weak = merge_surface(arena, weak, &scope->surfaces[i]);
            } else {
                known->value = &merged.surfaces[merged.count];
                merged.surfaces[merged.count++] = scope->surfaces[i];
            }
        }
    }
    for (size_t i = 0; i < merged.count; i++) {
        struct surface *surface = &merged.surfaces[i];
        surface->entries = integers_first(arena, surface->entries, surface->count, sizeof *surface->entries);
    }
    merged.surfaces = integers_first(arena, merged.surfaces, merged.count, sizeof *merged.surfaces);
    return merged;
}
