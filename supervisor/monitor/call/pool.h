/*
 * Counts the threads that serve calls, and starts or parks them. The aim is that one worker is always ready
 * to receive, and hardly more than one, since the kernel wakes every ready worker for each call.
 */
#pragma once

#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

struct pool {
    void *(*work)(void *argument); /* what a new worker runs */
    void *argument;
    atomic_int ready;  /* workers that wait for a call */
    atomic_int active; /* those, and the ones that serve a call without being blocked */
    atomic_int parked;
    sem_t unparked;
    atomic_int early_calls;
    _Atomic pid_t last_caller;
};

/* The calling thread counts as the first worker. */
void pool_init(struct pool *pool, void *(*work)(void *argument), void *argument);
/* A worker has received a call from the thread `caller`. */
void pool_begin_call(struct pool *pool, pid_t caller);
/* It has replied. If it is not needed, it is parked here until it is. Returns false if it is to end. */
bool pool_end_call(struct pool *pool);
/*
 * Around a wait of unknown length, so that other callers are served meanwhile. The first returns false if no
 * worker is left for them and none can be started. The second must follow either way.
 */
bool pool_before_wait(struct pool *pool);
void pool_after_wait(struct pool *pool);
