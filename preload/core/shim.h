/*
 * The shim is the library that LD_PRELOAD puts into each dynamic program of a run, where it wraps libc's file
 * and exec functions. It is not trusted. It makes calls faster and hides EINTR.
 *
 * This file has its shared state and its ways to reach libc and the kernel. Wrappers run in signal handlers
 * and in vfork children, so they take no lock and use no heap.
 */
#pragma once

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

/*
 * The real function behind a wrapper: the next definition of its name, usually libc's. dlsym is not safe in a
 * signal handler, so all are looked up when the shim loads, or on first use if that comes sooner.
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

/*
 * If a program leaves the shim's variables out of an exec's environment, the wrapper puts them back at the
 * front, followed by this entry. The shim in the new program then hides everything up to here.
 */
#define RESTORED_MARKER "PERMWRAP_RESTORED=1"

/* A syscall that leaves errno alone and returns -errno. */
long raw_syscall(long number, long a, long b, long c, long d, long e, long f);
/* The same for a call that libc makes a point at which a thread can be cancelled. */
long cancellable_syscall(long number, long a, long b, long c, long d, long e, long f);
/* Turns a value or -errno into libc's convention: the value, or -1 with errno set. */
int with_errno(long result);
/* Whether a path does not exist, so that the supervisor need not be asked. Sets errno to ENOENT if so. */
bool is_missing(int dirfd, const char *path, bool follow);

/*
 * A trapped call waits for the supervisor, and a signal can end that wait with EINTR. Before Linux 5.19 that
 * can happen even after the supervisor has performed the call. So signals are blocked meanwhile, except for
 * those that ask a process to stop. Returns the earlier mask, for release_signals.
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
