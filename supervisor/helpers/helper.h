/*
 * The supervisor's side of a helper: a process without rights that parses HTTP, DNS or TLS, so that a
 * bug in a parser does not run with the user's. protocol/messages.h says what the two exchange.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "policy/base/arena.h"
#include "supervisor/helpers/protocol/messages.h"

/* Set the first two members and zero the rest. The first job starts the process. One that has died is not
 * replaced. */
struct helper {
    const char *name;
    const char *program;
    pthread_mutex_t lock;
    bool started;
    int control;
    int pidfd;
};

struct helper_request {
    enum helper_job_kind kind;
    int client; /* a socket or a file to pass along, or -1 */
    const void *packet;
    size_t packet_length;
    void *reply; /* comes back with exactly `reply_size` bytes, which are not to be trusted */
    size_t reply_size;
    int seconds; /* to wait for them */
};

/* Runs a job up to its reply. Returns the job's channel, which the caller closes, or -errno. */
int helper_ask(struct helper *helper, const struct helper_request *request);
/* Explains a failure of helper_ask, or -EPROTO for a reply that makes no sense. */
const char *helper_explain(const struct helper *helper, struct arena *arena, int error);
/* Ends the process, if there is one, and waits until it is gone. */
void helper_stop(struct helper *helper);
