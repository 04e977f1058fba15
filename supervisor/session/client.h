/*
 * The program at the other end of `permwrap serve`, usually an agent's plugin. This sends it JSON lines and
 * has it show prompts. Threads may share it.
 */
#pragma once

#include <pthread.h>

#include "supervisor/prompt/prompt.h"

/* A zeroed client is ready. It writes to stdout, and shows one dialog at a time. */
struct serve_client {
    pthread_mutex_t output_lock;
    pthread_mutex_t dialog_lock;
    long dialog_id;
    struct open_dialog *dialog;
};

/* Sends `message`, with a `type` added, and deletes it. */
void serve_client_send(struct serve_client *client, const char *type, cJSON *message);
struct reply serve_client_ask(struct serve_client *client, const struct prompt *prompt,
                              const struct deadline *deadline);
/* Takes an `answer` line. One for a dialog that is no longer open is dropped. */
void serve_client_take_answer(struct serve_client *client, const cJSON *message);
