/* Preloaded by `hide`: makes Landlock answer one program as an older ABI does, and leaves its environment. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/landlock.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static long abi;
static long (*next_syscall)(long, ...);

__attribute__((constructor)) static void start(void) {
    const char *text = getenv("HIDE_LANDLOCK_ABI");
    abi = text ? strtol(text, NULL, 10) : 0;
    *(void **)&next_syscall = dlsym(RTLD_NEXT, "syscall");
    unsetenv("HIDE_LANDLOCK_ABI");
    unsetenv("LD_PRELOAD");
}

static bool is_known(const void *attributes, size_t size) {
    static const int file_rights[] = {0, 13, 14, 15, 15, 16, 16, 16, 16, 17};
    const uint64_t known[] = {(1U << file_rights[abi < 9 ? abi : 9]) - 1, abi >= 4 ? 3 : 0, abi >= 6 ? 3 : 0,
                              0};
    uint64_t asked[4] = {0};
    memcpy(asked, attributes, size < sizeof asked ? size : sizeof asked);
    return !((asked[0] & ~known[0]) | (asked[1] & ~known[1]) | (asked[2] & ~known[2]) | asked[3]);
}

long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (size_t i = 0; i < 5; i++) {
        rest[i] = va_arg(list, long);
    }
    va_end(list);
    bool asks_version =
        number == SYS_landlock_create_ruleset && (int)rest[1] == LANDLOCK_CREATE_RULESET_VERSION;
    if (number == SYS_landlock_create_ruleset && first && !is_known(first, (size_t)rest[0])) {
        errno = EINVAL;
        return -1;
    }
    long result = next_syscall(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
    return asks_version && result > abi ? abi : result;
}
