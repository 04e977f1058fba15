/* The arguments of a trapped call, copied out of the caller once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A file as a syscall names it: a path, relative to a directory descriptor. */
struct operand {
    bool present;
    int dirfd;
    const char *path; /* NULL if the call acts on the descriptor itself */
    int base;         /* a handle on what dirfd stands for, once it is needed */
};

/* Sorted by the signature in the call's row of the syscall table. */
struct call_arguments {
    struct operand first;
    struct operand second; /* the new name, for rename and link */
    unsigned flags;
    uint64_t values[4]; /* all others, in order */
    size_t value_count;
};
