#include "policy/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/error.h"

/*
 * AddressSanitizer sees a block as one allocation. So all of a block that is not in use is marked as
 * poisoned, and an unused gap, the red zone, follows each allocation.
 */
#ifdef PERMWRAP_ASAN
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
enum { RED_ZONE = 0 };
#endif

enum { BLOCK_SIZE = 32 * 1024, FIRST_CAPACITY = 4 };

struct arena_block {
    struct arena_block *previous;
    size_t size;
    alignas(max_align_t) char bytes[];
};

void *must_realloc(void *memory, size_t size) {
    void *result = realloc(memory, size ? size : 1);
    if (!result) {
        fputs("permwrap: out of memory\n", stderr);
        _exit(STATUS_FAILURE);
    }
    return result;
}

static void poison_unused(const struct arena *arena) {
    if (arena->block) {
        ASAN_POISON_MEMORY_REGION(arena->block->bytes + arena->used, arena->block->size - arena->used);
    }
}

/* The memory stays poisoned. */
static char *reserve(struct arena *arena, size_t size) {
    size = (size + RED_ZONE + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->block || size > arena->block->size - arena->used) {
        size_t capacity = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        struct arena_block *block = must_realloc(NULL, sizeof *block + capacity);
        block->previous = arena->block;
        block->size = capacity;
        *arena = (struct arena){.block = block};
        poison_unused(arena);
    }
    arena->used += size;
    return arena->block->bytes + arena->used - size;
}

static void *take(struct arena *arena, size_t size) {
    char *memory = reserve(arena, size);
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_alloc(struct arena *arena, size_t size) {
    return memset(take(arena, size), 0, size);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length) {
    char *copy = take(arena, length + 1);
    *(char *)mempcpy(copy, text, length) = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text) {
    return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    char small[256];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(small, sizeof small, format, arguments);
    va_end(arguments);
    if (length < sizeof small) {
        return arena_strndup(arena, small, length);
    }
    char *text = take(arena, length + 1);
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size) {
    char *array = items;
    /* The capacity is the next power of two, so it need not be stored. */
    if (!items) {
        array = reserve(arena, FIRST_CAPACITY * item_size);
    } else if (count >= FIRST_CAPACITY && !(count & (count - 1))) {
        array = reserve(arena, 2 * count * item_size);
        ASAN_UNPOISON_MEMORY_REGION(array, count * item_size);
        memcpy(array, items, count * item_size);
    }
    ASAN_UNPOISON_MEMORY_REGION(array + count * item_size, item_size);
    return array;
}

static void drop_block(struct arena *arena) {
    struct arena_block *previous = arena->block->previous;
    free(arena->block);
    arena->block = previous;
}

void arena_reset(struct arena *arena) {
    while (arena->block && (arena->block->previous || arena->block->size > BLOCK_SIZE)) {
        drop_block(arena);
    }
    arena->used = 0;
    poison_unused(arena);
}

void arena_rewind(struct arena *arena, struct arena earlier) {
    while (arena->block != earlier.block) {
        drop_block(arena);
    }
    arena->used = earlier.used;
    poison_unused(arena);
}

void arena_free(struct arena *arena) {
    arena_rewind(arena, (struct arena){0});
}
