#include "supervisor/kernel/thread.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/kernel/affinity.h"

enum { LONG_SLICE_NS = 20 * 1000 * 1000 };

static int start(void *(*run)(void *), void *argument, size_t stack_size, bool unpin, pthread_t *ret_thread) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_attr_setdetachstate(&attributes, ret_thread ? PTHREAD_CREATE_JOINABLE : PTHREAD_CREATE_DETACHED);
    if (unpin) {
        pthread_attr_setaffinity_np(&attributes, sizeof(cpu_set_t), affinity_usual());
    }
    pthread_t detached;
    int result = pthread_create(ret_thread ? ret_thread : &detached, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return -result;
}

int thread_start(void *(*run)(void *), void *argument, size_t stack_size, pthread_t *ret_thread) {
    return start(run, argument, stack_size, affinity_of(0) >= 0, ret_thread);
}

int thread_start_here(void *(*run)(void *), void *argument, size_t stack_size) {
    return start(run, argument, stack_size, false, NULL);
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
