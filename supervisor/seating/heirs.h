/*
 * What a pinned thread starts is pinned too. To trap fork would let a signal fail it with EINTR, so the heirs
 * are found afterwards, among the ids that the kernel has handed out since.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct heirs {
    int counter;    /* reads as the id that was handed out last */
    pid_t seen;     /* that id, at the last search */
    pid_t finished; /* and at the one before: an id is taken a moment before its thread can be found */
};

/* False if this kernel does not show its counter. */
bool heirs_open(struct heirs *heirs);
/* Leaves out the threads that exist by now. */
void heirs_start(struct heirs *heirs);
/* Whether a thread is new enough for its pin to be inherited. */
bool heirs_may_include(const struct heirs *heirs, pid_t tid);
/* Unpins the run's new threads, but for one. It presumes that none has been pinned by the command. */
void heirs_unpin(struct heirs *heirs, pid_t except);
