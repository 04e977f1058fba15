/* Waiting on a descriptor, with a time limit and with ways for another thread to cancel the wait. */
#pragma once

#include "policy/base/file.h"
#include "supervisor/kernel/clock.h"

struct deadline {
    long at_ms;      /* on the clock of now_ms; 0 for none */
    int gone_fd;     /* readable once whoever wanted the result has gone; or -1 */
    int shutdown_fd; /* readable once this run or session shuts down; or -1 */
};

#define DEADLINE_NONE ((struct deadline){.gone_fd = -1, .shutdown_fd = -1})

/* A copy of `deadline` that expires at most `ms` from now. */
struct deadline deadline_within(const struct deadline *deadline, long ms);
/* Waits for poll events on `fd`, which may be -1. Returns 0, -ETIMEDOUT, -ECANCELED or another -errno. */
int deadline_wait(const struct deadline *deadline, int fd, short events);
/* Sleeps for `ms` and returns 0, or fails like deadline_wait if the deadline ends first. */
int deadline_sleep(const struct deadline *deadline, long ms);
/* Reads the one line that `fd` carries, less its newline. Also fails with -ENODATA and -EMSGSIZE. */
int deadline_read_line(const struct deadline *deadline, int fd, struct text *line);
