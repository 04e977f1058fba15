/* Shows a prompt on the controlling terminal, then restores the terminal's mode and foreground group. */
#pragma once

#include <pthread.h>

#include "policy/base/places.h"
#include "supervisor/prompt/prompt.h"

/* A zeroed terminal is ready. Threads may share it, but must ask one at a time. */
struct terminal {
    pthread_mutex_t lock;
    pthread_cond_t closed;
    /*
     * Stop every descendant during a prompt, not just those that use the terminal. A run sets it, since any
     * of its processes could reopen the terminal and draw a false prompt.
     */
    bool pauses_all;
    bool left;
    const int *shutdown_fd; /* set while a prompt is open */
};

/* REPLY_NOBODY without a terminal, or while it belongs to another job. */
struct reply terminal_ask(struct terminal *terminal, const struct places *places, const struct prompt *prompt,
                          const struct deadline *deadline);
/* Withdraws any open prompt, waits until the terminal is restored, and uses it no more. */
void terminal_leave(struct terminal *terminal);
