#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/kernel/filter.h"
#include "supervisor/kernel/hash_set.h"
#include "supervisor/kernel/process.h"

Test(marks, agree_with_a_plain_array) {
    enum { KINDS = 300 };
    struct hash_set marks = {0};
    bool held[KINDS] = {0};
    unsigned state = 7;
    for (int step = 0; step < 50000; step++) {
        state = state * 1103515245U + 12345U;
        size_t index = (state >> 8) % KINDS;
        uint64_t mark = 1 + (index << 32 | index % 7); /* few home slots, so that they collide */
        cr_assert_eq(hash_set_has(&marks, mark), held[index]);
        if (state >> 30 & 1) {
            cr_assert_eq(hash_set_add(&marks, mark), !held[index]);
        } else {
            hash_set_remove(&marks, mark);
        }
        held[index] = state >> 30 & 1;
    }
    free(marks.slots);
}

Test(filter, rows_are_found_by_number_and_argument) {
    cr_expect_eq(filter_row(SYS_openat, (uint64_t[6]){0})->operation, OP_OPEN);
    cr_expect_null(filter_row(SYS_openat, (uint64_t[6]){0, 0, O_PATH}));
    cr_expect_eq(filter_row(SYS_ioctl, (uint64_t[6]){0, 0xffffffff00005412})->operation, OP_REFUSE);
    cr_expect_null(filter_row(SYS_read, (uint64_t[6]){0}));
    cr_expect_null(filter_row(-1, (uint64_t[6]){0}));
}

Test(process, strings_end_where_the_kernel_would_say) {
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(memory + page, page);
    memset(memory, 'a', page);
    struct arena arena = {0};
    const char *text = NULL;
    uintptr_t start = (uintptr_t)memory + page - 1000;
    cr_expect_eq(process_read_string(&arena, getpid(), start, 4096, &text), -EFAULT);
    memory[page - 1] = '\0';
    cr_expect_eq(process_read_string(&arena, getpid(), start, 999, &text), -ENAMETOOLONG);
    cr_assert_eq(process_read_string(&arena, getpid(), start, 1000, &text), 0);
    cr_expect_eq(strlen(text), 999);
    arena_free(&arena);
}
