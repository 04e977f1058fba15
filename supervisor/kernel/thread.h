/* Threads with a stack of a chosen size: there may be hundreds, and the default is megabytes each. */
#pragma once

#include <pthread.h>

/* With a NULL `ret_thread` it is detached. Returns 0 or -errno. */
int thread_start(void *(*run)(void *), void *argument, size_t stack_size, pthread_t *ret_thread);
/* A detached one, with a stack that is large enough to judge and serve any call. */
int thread_start_detached(void *(*run)(void *), void *argument);
/* From now on the calling thread neither preempts another nor is picked ahead of one, but keeps its share. */
void thread_step_back(void);
