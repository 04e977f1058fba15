#include <criterion/criterion.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/arena.h"

static void require_asan(void) {
#ifndef PERMWRAP_ASAN
    cr_skip_test("needs -DPERMWRAP_SANITIZE=address");
#endif
}

/* Whether AddressSanitizer stops a child process that writes to this byte. */
static bool write_is_caught(volatile char *byte) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        *byte = 1;
        _exit(0);
    }
    close(ends[1]);
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    char report[1024] = "";
    cr_assert_geq(read(ends[0], report, sizeof report - 1), 0);
    close(ends[0]);
    return status != 0 && strstr(report, "use-after-poison");
}

Test(arena, an_overflow_is_caught, .init = require_asan) {
    static const size_t sizes[] = {1, 16, 21, 100000};
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *bytes = arena_alloc(&arena, sizes[i]);
        arena_alloc(&arena, 1); /* without a red zone, this would lie where the overflow lands */
        cr_assert_not(write_is_caught(bytes + sizes[i] - 1));
        cr_assert(write_is_caught(bytes + sizes[i]), "size %zu", sizes[i]);
    }
    arena_free(&arena);
}

Test(arena, an_element_that_was_not_pushed_is_caught, .init = require_asan) {
    struct arena arena = {0};
    char *letters = NULL;
    size_t count = 0;
    while (count < 5) {
        ARENA_PUSH(&arena, letters, count, 'a');
    }
    cr_assert_not(write_is_caught(letters + count - 1));
    cr_assert(write_is_caught(letters + count));
    arena_free(&arena);
}

Test(arena, a_use_after_rewind_or_reset_is_caught, .init = require_asan) {
    struct arena arena = {0};
    char *kept = arena_strdup(&arena, "kept");
    struct arena earlier = arena;
    char *dropped = arena_strdup(&arena, "dropped");
    arena_rewind(&arena, earlier);
    cr_assert(write_is_caught(dropped));
    cr_assert_not(write_is_caught(kept));
    arena_reset(&arena);
    cr_assert(write_is_caught(kept));
    arena_free(&arena);
}
