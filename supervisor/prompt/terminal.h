/* Borrows the controlling terminal for a prompt, and gives it back as it was. */
#pragma once

#include <pthread.h>

#include "policy/base/places.h"
#include "supervisor/prompt/prompt.h"

/* A zeroed terminal is ready. Threads may share it, but must ask one at a time. */
struct terminal {
    pthread_mutex_t lock;
    pthread_cond_t closed;
    /* Set for a run: even a process that has let go of the terminal could come back to forge a prompt. */
    bool pauses_all;
    bool left;
    const int *leave_fd; /* set while a prompt is open */
};

/* REPLY_NOBODY without a terminal, or while it belongs to another job. */
struct reply terminal_ask(struct terminal *terminal, const struct places *places, const struct prompt *prompt,
                          const struct patience *patience);
/* Withdraws any open prompt, waits until the terminal is restored, and uses it no more. */
void terminal_leave(struct terminal *terminal);
