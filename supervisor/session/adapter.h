/* The agent's adapter at the other end of `serve`: lines to it, and dialogs shown by it. Threads may share
 * it. */
#pragma once

#include <pthread.h>

#include "supervisor/prompt/prompt.h"

/* A zeroed adapter is ready. It writes to stdout, and shows one dialog at a time. */
struct adapter {
    pthread_mutex_t output_lock;
    pthread_mutex_t dialog_lock;
    long dialog_id;
    struct open_dialog *dialog;
};

/* Sends `message`, with a `type` added, and deletes it. */
void adapter_send(struct adapter *adapter, const char *type, cJSON *message);
struct reply adapter_ask(struct adapter *adapter, const struct prompt *prompt,
                         const struct patience *patience);
/* Takes an `answer` line. One for a dialog that is no longer open is dropped. */
void adapter_take_answer(struct adapter *adapter, const cJSON *message);
