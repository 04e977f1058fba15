/* Waits that end when time is up or when nobody needs the result any more. */
#pragma once

#include "policy/base/text.h"
#include "supervisor/kernel/clock.h"

/* The longest line that is taken from another program. */
enum { LINE_LIMIT = 64 << 20 };

struct patience {
    long deadline_ms; /* on the clock of now_ms; 0 for none */
    int gone_fd;      /* the wait ends when this becomes readable; or -1 */
    int leave_fd;     /* likewise */
};

#define PATIENCE_ENDLESS ((struct patience){.gone_fd = -1, .leave_fd = -1})

/* The same patience, but for at most `ms` from now. */
struct patience patience_within(const struct patience *patience, long ms);
/* Waits for poll events on `fd`, which may be -1. Returns 0, -ETIMEDOUT, -ECANCELED or another -errno. */
int patience_wait(const struct patience *patience, int fd, short events);
/* Returns 0 after a short while, unless patience ends first. */
int patience_rest(const struct patience *patience, long ms);
/* Reads the one line that `fd` carries, less its newline. Also fails with -ENODATA and -EMSGSIZE. */
int patience_read_line(const struct patience *patience, int fd, struct text *line);
