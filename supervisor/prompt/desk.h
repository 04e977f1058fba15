/* A memory of answers with a queue of prompts in front of it. A run has one, and so has a session. */
#pragma once

#include <pthread.h>

#include "supervisor/prompt/memory.h"

/* A zeroed desk is ready. Threads may share it. */
struct desk {
    pthread_mutex_t lock;
    struct memory memory;
    struct ticket *queue;
    bool parallel; /* the responder has a queue of its own, so only equal prompts wait for each other */
};

struct visit {
    struct prompt *prompt;
    struct patience patience;
    bool passing; /* the visitor keeps its own approvals: this desk neither applies nor keeps any */

    struct reply reply;
    size_t refused; /* the index of an ask that was refused */
    bool asked;     /* the reply is from the responder, and not from memory or an equal prompt */
};

/* Answers from memory, or returns false. */
bool desk_recall(struct desk *desk, struct visit *visit);
/* Answers from memory, or else waits its turn and asks. Equal prompts that are waiting share the reply. */
void desk_ask(struct desk *desk, struct visit *visit, const struct responder *responder);
void desk_forget(struct desk *desk);
