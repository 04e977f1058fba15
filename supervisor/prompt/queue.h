/*
 * Makes prompts take turns, and caches their answers so that nothing is asked twice. Each run has a queue,
 * and so has each session.
 */
#pragma once

#include <pthread.h>

#include "supervisor/prompt/answer_cache.h"

/* A zeroed queue is ready. Threads may share it. */
struct prompt_queue {
    pthread_mutex_t lock;
    struct answer_cache cache;
    struct waiter *waiters; /* oldest first */
};

/* One prompt on its way through a queue. The caller fills the first three members, and the queue the rest. */
struct pending_prompt {
    struct prompt *prompt;
    struct deadline deadline;
    bool skip_cache; /* forwarded by a session, which has its own cache: do not use ours */

    struct reply reply;
    size_t refused; /* the index of an ask that was refused */
    bool asked;     /* the responder replied, not the cache or an equal prompt */
};

/* Answers from the cache without waiting. Returns false if someone must be asked. */
bool prompt_queue_recall(struct prompt_queue *queue, struct pending_prompt *pending);
/* Answers from the cache, or else waits its turn and asks. Equal prompts that are waiting share the reply. */
void prompt_queue_ask(struct prompt_queue *queue, struct pending_prompt *pending,
                      const struct responder *responder);
/* As answer_cache_knows_unit. */
bool prompt_queue_knows_unit(struct prompt_queue *queue, const struct unit *unit);
/* Empties the cache. */
void prompt_queue_forget(struct prompt_queue *queue);
