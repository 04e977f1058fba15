/* Which terminals are a caller's own. */
#pragma once

#include "supervisor/monitor/call/call.h"

/* Whether a pseudo-terminal is the run's: inherited, the caller's controlling one, or opened in the run. */
bool terminal_is_own(struct call *call, const struct statx *info);
/* Opens what /dev/tty means to the caller. Returns a descriptor or -errno. */
int terminal_open_controlling(struct call *call, int flags);
