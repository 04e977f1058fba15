/* Waits on a caller's behalf, without holding up any other caller. */
#pragma once

#include "supervisor/monitor/call/call.h"

/*
 * Each waiting call ties up threads and descriptors of the supervisor, which needs some left to serve the
 * call that will end the wait. So there is a limit, and a call past it fails with EAGAIN and an explanation.
 * A zeroed one is ready.
 */
struct waits {
    atomic_int calls;
    atomic_int descriptors; /* those of the proxy's and the resolver's clients count too */
};

/* The limit for `descriptors`. */
int wait_descriptor_budget(void);
/* The explanation for a thread that cannot be started. */
extern const char WAIT_NO_THREADS[];

/*
 * Runs a syscall that may block, such as opening a FIFO, on a thread of its own. `work` returns a value or
 * -errno, and must give up on EINTR: that is how it is stopped when the caller dies or has a signal to
 * handle.
 */
long wait_for_work(struct call *call, long (*work)(void *argument), void *argument);
/* The same for work that will end another call's wait, and so must be let through at the limit too. */
long wait_to_end_another(struct call *call, long (*work)(void *argument), void *argument);
/*
 * Stops the `thread` that does a call's work, if the caller is gone or has a signal to handle, and tells
 * whether it did. `sightings` starts at 0, and is kept from one look to the next.
 */
bool wait_stop_if_deserted(const struct call *call, pthread_t thread, int *sightings);
/* Puts the call's asks to the human. Returns 0, or -errno with the refusal noted. */
int wait_for_answer(struct call *call);
