/* The life of a helper program: it confines itself, and then does the supervisor's jobs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "supervisor/helpers/protocol/messages.h"

/* A job as it has arrived. The descriptors are closed afterwards, unless they were taken. */
struct job {
    enum helper_job_kind kind;
    const unsigned char *packet;
    size_t length;
    int channel;
    int client;
};

/* `do_job` must never wait for a client, so that the next job is read at once. */
_Noreturn void jobs_serve(int argc, char **argv, void (*do_job)(struct job *job));
/* Serves a connection on a thread of its own. Returns false if there is no room for one more. */
bool jobs_start_connection(void (*serve)(void *connection), void *connection);
