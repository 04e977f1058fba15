/* libc's exec calls and `environ` predate const. It needs no library, so the shim can use it. */
#pragma once

static inline char *const *as_mutable(const char *const *list) {
    const union {
        const char *const *given;
        char *const *wanted;
    } same = {list};
    return same.wanted;
}

static inline const char *const *as_constant(char *const *list) {
    return (const char *const *)list;
}
