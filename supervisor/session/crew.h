/* Detached threads that can be waited for together. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A zeroed crew is idle. */
struct crew {
    pthread_mutex_t lock;
    pthread_cond_t idle;
    unsigned busy;
};

/* The thread has every signal blocked. Returns false if none could be started. */
bool crew_start(struct crew *crew, void (*work)(void *argument), void *argument);
void crew_wait(struct crew *crew);
