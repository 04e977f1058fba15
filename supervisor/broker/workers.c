#include "supervisor/broker/workers.h"

#include <sched.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/broker/dispatch.h"
#include "supervisor/kernel/thread.h"

/* A short command is over before another thread would have paid for itself. */
enum { CALLS_BEFORE_HIRING = 40 };
enum { STACK_SIZE = 2 << 20, MIN_WORKERS = 2, MAX_WORKERS = 16 };

int workers_start_thread(void *(*run)(void *), void *argument) {
    return thread_start(run, argument, STACK_SIZE, NULL);
}

int workers_start_first(void *(*run)(void *), void *argument) {
    return thread_start_here(run, argument, STACK_SIZE);
}

static void *work(void *argument);

static bool take_one(atomic_int *count) {
    int seen = *count;
    while (seen > 0 && !atomic_compare_exchange_weak(count, &seen, seen - 1)) {
    }
    return seen > 0;
}

static void hire(struct broker *broker) {
    struct pool *pool = &broker->pool;
    pool->running++;
    pool->idle++;
    if (take_one(&pool->resting)) {
        sem_post(&pool->recalled);
    } else if (workers_start_thread(work, broker) < 0) {
        pool->running--;
        pool->idle--;
    }
}

/* A handover lasts until the caller gets a CPU. So where callers queue for one, they tie up workers. */
static int most_running(const struct broker *broker) {
    int callers = broker->plan.seating->callers;
    int wanted = callers > broker->pool.limit ? 2 * callers : broker->pool.limit;
    return wanted < MAX_WORKERS ? wanted : MAX_WORKERS;
}

/* A tethered caller needs one worker. If that one gets stuck, the next tick ends the tether. */
static void hire_if_short(struct broker *broker) {
    struct pool *pool = &broker->pool;
    enum arrangement arrangement = broker->plan.seating->arrangement;
    bool has_free_seat = arrangement == SEATING_SPREAD && pool->running < pool->limit;
    if (has_free_seat ||
        (arrangement != SEATING_TETHERED && pool->idle == 0 && pool->running < most_running(broker))) {
        hire(broker);
    }
}

/* Each call wakes every idle worker, on the caller's CPU unless they have seats. */
static bool is_spare(const struct worker *worker, int others_running) {
    const struct broker *broker = worker->broker;
    enum arrangement arrangement = broker->plan.seating->arrangement;
    if (arrangement == SEATING_SPREAD && worker->seat.cpu >= 0) {
        return false;
    }
    return others_running >= most_running(broker) ||
           broker->pool.idle >= (arrangement == SEATING_TETHERED ? 1 : 2);
}

/* Returns whether the worker goes on to take a call. */
static bool rest_if_spare(struct worker *worker) {
    struct pool *pool = &worker->broker->pool;
    if (!is_spare(worker, pool->running - 1)) {
        pool->idle++;
        return true;
    }
    /* Whoever takes the next call from here on sees that this worker is gone. */
    if (!is_spare(worker, --pool->running)) {
        pool->running++;
        pool->idle++;
        return true;
    }
    seating_leave(worker->broker->plan.seating);
    if (pool->resting >= MAX_WORKERS) {
        return false;
    }
    pool->resting++;
    while (sem_wait(&pool->recalled) < 0) {
    }
    return true;
}

static void *work(void *argument) {
    struct broker *broker = argument;
    struct pool *pool = &broker->pool;
    struct worker worker = {.broker = broker,
                            .seat = seating_arrive(broker->plan.seating),
                            .creator.entry = -1,
                            .own_umask = unshare(CLONE_FS) == 0};
    thread_step_back(); /* one that wakes only to tidy up must not push its caller off the CPU */
    struct request request;
    while (broker->channel.receive(&broker->channel, &request)) {
        pool->idle--;
        if (pool->early_calls >= CALLS_BEFORE_HIRING) {
            hire_if_short(broker);
        } else {
            pool->early_calls++;
        }
        dispatch(&worker, &request);
        arena_reset(&worker.arena);
        if (!rest_if_spare(&worker)) {
            break;
        }
    }
    close_fd(&worker.creator.entry);
    arena_free(&worker.arena);
    return NULL;
}

void workers_run(struct broker *broker) {
    int count = CPU_COUNT(affinity_usual());
    count = count == 0 || count > MAX_WORKERS ? MAX_WORKERS : count;
    broker->pool.limit = count < MIN_WORKERS ? MIN_WORKERS : count;
    sem_init(&broker->pool.recalled, 0, 0);
    broker->pool.running++;
    broker->pool.idle++;
    work(broker);
}

void workers_tick(struct broker *broker) {
    seating_tick(broker->plan.seating);
    hire_if_short(broker);
}

void workers_before_wait(struct broker *broker) {
    seating_untether(broker->plan.seating, false);
    seating_leave(broker->plan.seating);
    if (--broker->pool.running < broker->pool.limit &&
        (broker->pool.idle == 0 || broker->pool.running == 0)) {
        hire(broker);
    }
}

void workers_after_wait(struct broker *broker) {
    broker->pool.running++;
}
