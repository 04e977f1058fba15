#include "supervisor/kernel/thread.h"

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
