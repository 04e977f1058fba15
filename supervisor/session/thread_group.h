/* Detached threads that can be waited for together. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A zeroed group has no threads. */
struct thread_group {
    pthread_mutex_t lock;
    pthread_cond_t idle;
    unsigned busy;
};

/* The thread has every signal blocked. Returns false if none could be started. */
bool thread_group_start(struct thread_group *group, void (*work)(void *argument), void *argument);
void thread_group_join(struct thread_group *group);
