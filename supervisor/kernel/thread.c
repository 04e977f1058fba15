#include "supervisor/kernel/thread.h"

#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONG_SLICE_NS = 20 * 1000 * 1000, WORKER_STACK_SIZE = 2 << 20 };

int thread_start(void *(*run)(void *), void *argument, size_t stack_size, pthread_t *ret_thread) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_attr_setdetachstate(&attributes, ret_thread ? PTHREAD_CREATE_JOINABLE : PTHREAD_CREATE_DETACHED);
    pthread_t detached;
    int result = pthread_create(ret_thread ? ret_thread : &detached, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return -result;
}

int thread_start_detached(void *(*run)(void *), void *argument) {
    return thread_start(run, argument, WORKER_STACK_SIZE, NULL);
}

void thread_step_back(void) {
    /* struct sched_attr, which glibc lacks. From Linux 6.12 a long slice means a late turn. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.policy = SCHED_BATCH;
        attributes.slice_ns = LONG_SLICE_NS;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}
