#include "supervisor/launch/title.h"

#include <string.h>

#include "policy/base/arena.h"

char **title_clear(int argc, char **argv) {
    static struct arena arena; /* the copy lasts as long as the original would have */
    char **copy = arena_alloc(&arena, ((size_t)argc + 1) * sizeof *copy);
    copy[0] = argv[0];
    for (int i = 1; i < argc; i++) {
        copy[i] = arena_strdup(&arena, argv[i]);
        memset(argv[i], 0, strlen(argv[i]));
    }
    return copy;
}
