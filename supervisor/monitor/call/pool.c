#include "supervisor/monitor/call/pool.h"

#include "supervisor/kernel/thread.h"

/* A short command is over before another thread would have paid for itself. */
enum { CALLS_BEFORE_GROWING = 40 };

/*
 * Handing a descriptor over blocks a worker until its caller gets a CPU. So a build with more jobs than CPUs
 * needs more workers than CPUs.
 */
enum { MAX_ACTIVE = 16, MAX_READY = 2, MAX_PARKED = 16 };

void pool_init(struct pool *pool, void *(*work)(void *argument), void *argument) {
    *pool = (struct pool){.work = work, .argument = argument, .ready = 1, .active = 1};
    sem_init(&pool->unparked, 0, 0);
}

static bool take_one(atomic_int *count) {
    int seen = *count;
    while (seen > 0 && !atomic_compare_exchange_weak(count, &seen, seen - 1)) {
    }
    return seen > 0;
}

static void add_worker(struct pool *pool) {
    pool->active++;
    pool->ready++;
    if (take_one(&pool->parked)) {
        sem_post(&pool->unparked);
    } else if (thread_start_detached(pool->work, pool->argument) < 0) {
        pool->active--;
        pool->ready--;
    }
}

void pool_begin_call(struct pool *pool, pid_t caller) {
    /* A lone caller keeps two workers busy: one serves it while the other tidies up after its last call. */
    int wanted = atomic_exchange(&pool->last_caller, caller) == caller ? MAX_READY : MAX_ACTIVE;
    pool->ready--;
    if (pool->early_calls < CALLS_BEFORE_GROWING) {
        pool->early_calls++;
    } else if (pool->ready == 0 && pool->active < wanted) {
        add_worker(pool);
    }
}

static bool is_spare(const struct pool *pool, int others_active) {
    return others_active >= MAX_ACTIVE || pool->ready >= MAX_READY;
}

/* Takes the calling worker out of the active ones, unless it is needed. */
static bool leave_if_spare(struct pool *pool) {
    if (!is_spare(pool, pool->active - 1)) {
        return false;
    }
    /* Look again: a worker that blocked just now may have counted on this one. */
    if (is_spare(pool, --pool->active)) {
        return true;
    }
    pool->active++;
    return false;
}

bool pool_end_call(struct pool *pool) {
    if (!leave_if_spare(pool)) {
        pool->ready++;
        return true;
    }
    if (pool->parked >= MAX_PARKED) {
        return false;
    }
    pool->parked++;
    while (sem_wait(&pool->unparked) < 0) {
    }
    return true;
}

bool pool_before_wait(struct pool *pool) {
    int others = --pool->active;
    if (others == 0 || (pool->ready == 0 && others < MAX_ACTIVE)) {
        add_worker(pool);
    }
    return pool->active > 0;
}

void pool_after_wait(struct pool *pool) {
    pool->active++;
}
