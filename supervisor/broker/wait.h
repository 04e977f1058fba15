/* Waits on a caller's behalf, without holding up any other caller. */
#pragma once

#include "supervisor/broker/call.h"

/*
 * Runs a syscall that may block, such as opening a FIFO. `work` returns a value or -errno, and must give up
 * on EINTR: that is how it is stopped when the caller dies or has a signal to handle.
 */
long wait_for_work(struct call *call, long (*work)(void *argument), void *argument);
/*
 * Stops the `thread` that does a call's work, if the caller is gone or has a signal to handle, and tells
 * whether it did. `sightings` starts at 0, and is kept from one look to the next.
 */
bool wait_stop_if_deserted(const struct call *call, pthread_t thread, int *sightings);
/* Puts the call's asks to the human. Returns 0, or -EACCES with the refusal noted. */
int wait_for_answer(struct call *call);
