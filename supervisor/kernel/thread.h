/* Threads with a stack of a chosen size: there may be hundreds, and the default is megabytes each. */
#pragma once

#include <pthread.h>

/* With a NULL `ret_thread` it is detached. It is not pinned, even if the caller is. Returns 0 or -errno. */
int thread_start(void *(*run)(void *), void *argument, size_t stack_size, pthread_t *ret_thread);
/* A detached one that keeps the caller's pin. */
int thread_start_here(void *(*run)(void *), void *argument, size_t stack_size);
/* From now on the calling thread neither preempts another nor is picked ahead of one, but keeps its share. */
void thread_step_back(void);
