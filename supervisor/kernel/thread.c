#include "supervisor/kernel/thread.h"

#include "supervisor/kernel/affinity.h"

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
