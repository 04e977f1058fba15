/* The threads that serve calls: one for each busy caller, and never none. Spare ones rest. */
#pragma once

#include "supervisor/broker/broker.h"
#include "supervisor/kernel/process.h"

struct worker {
    struct broker *broker;
    struct arena arena;
    struct seat seat;
    struct creator creator;
    bool own_umask; /* Docker refuses the unshare that gives a thread one */
};

/* Makes the calling thread the first worker. Returns when it is no longer needed. */
void workers_run(struct broker *broker);
/* Starts a detached thread with a small stack. Returns 0 or -errno. */
int workers_start_thread(void *(*run)(void *), void *argument);
/* The same for the one that will call workers_run, which stays on the CPU that the run starts on. */
int workers_start_first(void *(*run)(void *), void *argument);
/* When the seating's timer is readable. */
void workers_tick(struct broker *broker);
/* Around a wait of unknown length, so that the other callers are served meanwhile. */
void workers_before_wait(struct broker *broker);
void workers_after_wait(struct broker *broker);
