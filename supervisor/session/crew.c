#include "supervisor/session/crew.h"

#include <signal.h>
#include <stdlib.h>

#include "policy/base/arena.h"

struct job {
    struct crew *crew;
    void (*work)(void *argument);
    void *argument;
};

static void *run_job(void *argument) {
    struct job job = *(struct job *)argument;
    free(argument);
    job.work(job.argument);
    pthread_mutex_lock(&job.crew->lock);
    job.crew->busy--;
    pthread_cond_broadcast(&job.crew->idle);
    pthread_mutex_unlock(&job.crew->lock);
    return NULL;
}

bool crew_start(struct crew *crew, void (*work)(void *argument), void *argument) {
    struct job *job = must_realloc(NULL, sizeof *job);
    *job = (struct job){crew, work, argument};
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_t thread;
    pthread_mutex_lock(&crew->lock);
    bool started = pthread_create(&thread, &attributes, run_job, job) == 0;
    crew->busy += started;
    pthread_mutex_unlock(&crew->lock);
    pthread_attr_destroy(&attributes);
    if (!started) {
        free(job);
    }
    return started;
}

void crew_wait(struct crew *crew) {
    pthread_mutex_lock(&crew->lock);
    while (crew->busy) {
        pthread_cond_wait(&crew->idle, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}
