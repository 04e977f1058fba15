#include "supervisor/session/thread_group.h"

#include <signal.h>
#include <stdlib.h>

#include "policy/base/arena.h"

struct job {
    struct thread_group *group;
    void (*work)(void *argument);
    void *argument;
};

static void *run_job(void *argument) {
    struct job job = *(struct job *)argument;
    free(argument);
    job.work(job.argument);
    pthread_mutex_lock(&job.group->lock);
    job.group->busy--;
    pthread_cond_broadcast(&job.group->idle);
    pthread_mutex_unlock(&job.group->lock);
    return NULL;
}

bool thread_group_start(struct thread_group *group, void (*work)(void *argument), void *argument) {
    struct job *job = must_realloc(NULL, sizeof *job);
    *job = (struct job){group, work, argument};
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_t thread;
    pthread_mutex_lock(&group->lock);
    bool started = pthread_create(&thread, &attributes, run_job, job) == 0;
    group->busy += started;
    pthread_mutex_unlock(&group->lock);
    pthread_attr_destroy(&attributes);
    if (!started) {
        free(job);
    }
    return started;
}

void thread_group_join(struct thread_group *group) {
    pthread_mutex_lock(&group->lock);
    while (group->busy) {
        pthread_cond_wait(&group->idle, &group->lock);
    }
    pthread_mutex_unlock(&group->lock);
}
