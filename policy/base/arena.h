/* Memory that is freed all at once. Running out of memory ends the process with status 125. */
#pragma once

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof(__typeof__(*(array))))

/* A zeroed arena is ready for use. It is not thread-safe. */
struct arena {
    struct arena_block *block;
    size_t used;
};

/* realloc that never returns NULL. */
__attribute__((returns_nonnull, alloc_size(2))) void *must_realloc(void *memory, size_t size);

/* Zeroed and aligned for any type. */
__attribute__((returns_nonnull, alloc_size(2))) void *arena_alloc(struct arena *arena, size_t size);
__attribute__((returns_nonnull)) char *arena_strndup(struct arena *arena, const char *text, size_t length);
__attribute__((returns_nonnull)) char *arena_strdup(struct arena *arena, const char *text);
__attribute__((returns_nonnull, format(printf, 2, 3))) char *arena_printf(struct arena *arena,
                                                                          const char *format, ...);

/* Makes room for element number `count` of an array that only this function has sized. */
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *items, size_t count,
                                                  size_t item_size);

/* Appends to an array that starts as NULL with a count of 0. */
#define ARENA_PUSH(arena, items, count, ...)                                                                 \
    do {                                                                                                     \
        (items) = arena_grow(arena, items, count, sizeof(__typeof__(*(items))));                             \
        (items)[count] = (__VA_ARGS__);                                                                      \
        (count)++;                                                                                           \
    } while (0)

/* Forgets what was allocated since `earlier` was copied from the arena. */
void arena_rewind(struct arena *arena, struct arena earlier);
/* Forgets every allocation, but keeps one small block for the next use. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
