#include "supervisor/broker/workers.h"

#include <sched.h>

#include "supervisor/broker/dispatch.h"
#include "supervisor/kernel/thread.h"

/* A short command is over before another thread would have paid for itself. */
enum { CALLS_BEFORE_HIRING = 40 };
enum { STACK_SIZE = 2 << 20, MIN_WORKERS = 2, MAX_WORKERS = 16 };

int workers_start_thread(void *(*run)(void *), void *argument) {
    return thread_start(run, argument, STACK_SIZE, NULL);
}

static void *work(void *argument);

static void hire(struct broker *broker) {
    broker->pool.running++;
    broker->pool.idle++;
    if (workers_start_thread(work, broker) < 0) {
        broker->pool.running--;
        broker->pool.idle--;
    }
}

static bool retire(struct pool *pool) {
    int running = pool->running;
    return running > pool->limit && atomic_compare_exchange_strong(&pool->running, &running, running - 1);
}

static void *work(void *argument) {
    struct broker *broker = argument;
    struct pool *pool = &broker->pool;
    struct worker worker = {.broker = broker, .own_umask = unshare(CLONE_FS) == 0};
    struct request request;
    while (broker->channel.receive(&broker->channel, &request)) {
        /* Even one caller is faster with two: its next call comes while this worker is still waking up. */
        if (--pool->idle == 0 && ++pool->calls_alone > CALLS_BEFORE_HIRING && pool->running < pool->limit) {
            hire(broker);
        }
        dispatch(&worker, &request);
        arena_reset(&worker.arena);
        if (retire(pool)) {
            break;
        }
        pool->idle++;
    }
    arena_free(&worker.arena);
    return NULL;
}

void workers_run(struct broker *broker) {
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : MAX_WORKERS;
    count = count < MIN_WORKERS ? MIN_WORKERS : count;
    broker->pool.limit = count > MAX_WORKERS ? MAX_WORKERS : count;
    /* A worker that wakes only to tidy up must not push its caller off the CPU. The others inherit this. */
    if (sched_getscheduler(0) == SCHED_OTHER) {
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    }
    broker->pool.running++;
    broker->pool.idle++;
    work(broker);
}

void workers_before_wait(struct broker *broker) {
    if (--broker->pool.running < broker->pool.limit &&
        (broker->pool.idle == 0 || broker->pool.running == 0)) {
        hire(broker);
    }
}

void workers_after_wait(struct broker *broker) {
    broker->pool.running++;
}
