/*
 * The shim's shared state and its way into libc. Wrappers run in signal handlers and in vfork children, so
 * they take no lock and use no heap.
 */
#pragma once

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

/* A function that the shim stands in front of. All are looked up at load, or on first use if that is sooner.
 */
struct next {
    const char *name;
    void (*function)(void);
};

#define DECLARE_NEXT(symbol)                                                                                 \
    static struct next next_##symbol __attribute__((used, section("nexts"), aligned(8))) = {#symbol, 0}
#define NEXT(symbol) ((__typeof__(&(symbol)))shim_next(&next_##symbol))
void (*shim_next(struct next *next))(void);

struct shim_settings {
    const char *path;   /* of the shim itself */
    const char *socket; /* the whole NAME=VALUE entry, under the preload engine; else NULL */
};
extern struct shim_settings shim;

/* Follows the variables that an exec had to put back, so that the new program can hide them again. */
#define RESTORED_MARKER "PERMWRAP_RESTORED=1"

/* A syscall that leaves errno alone and returns -errno. */
long raw_syscall(long number, long a, long b, long c, long d, long e, long f);
/* The same for a call that libc makes a point at which a thread can be cancelled. */
long cancellable_syscall(long number, long a, long b, long c, long d, long e, long f);
/* Turns such a result into libc's. */
int with_errno(long result);
/* Whether a path plainly leads to nothing, so that the supervisor need not be asked. Sets errno if so. */
bool is_missing(int dirfd, const char *path, bool follow);

/*
 * A trapped call waits, and a signal can end that wait: before the call is made, or on older kernels after.
 * So signals are held back, except for those that ask a process to stop.
 */
uint64_t hold_signals(void);
void release_signals(uint64_t held);

#define UNINTERRUPTED(result, failed, call)                                                                  \
    do {                                                                                                     \
        uint64_t held = hold_signals();                                                                      \
        do {                                                                                                 \
            (result) = (call);                                                                               \
        } while ((failed) && errno == EINTR);                                                                \
        release_signals(held);                                                                               \
    } while (0)

/* On a 64-bit machine the large-file names are the same functions. */
#define ALIAS(name, function) __asm__(".globl " #name "\n.set " #name ", " #function)
