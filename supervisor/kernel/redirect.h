/* Makes a thread that waits in a trapped exec run another program, which seccomp alone cannot do. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The reply that makes the kernel repeat a call, whatever signal comes in between. */
enum { ERESTARTNOINTR = 513 };

/*
 * Has the thread stop as soon as its call is answered. Returns 0 or -errno. After 0, the same thread of ours
 * must answer with ERESTARTNOINTR and then call redirect_finish.
 */
int redirect_begin(pid_t tid);
/*
 * Turns the call, which has this number and these arguments, into an execve of `file` with two arguments and
 * no environment, and lets the thread go on. Returns 0; -EAGAIN if the thread has left that call; or another
 * -errno, and then it has been killed.
 */
int redirect_finish(pid_t tid, int number, const uint64_t args[6], const char *file,
                    const char *const argv[2]);
