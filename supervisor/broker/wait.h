/* Waits on a caller's behalf, without holding up any other caller. */
#pragma once

#include "supervisor/broker/call.h"

/*
 * Runs a syscall that may block, such as opening a FIFO. `work` returns a value or -errno, and must give up
 * on EINTR: that is how it is stopped when the caller dies or has a signal to handle.
 */
long wait_for_work(struct call *call, long (*work)(void *argument), void *argument);
/* Puts the call's asks to the human. Returns 0, or -EACCES with the refusal noted. */
int wait_for_answer(struct call *call);
