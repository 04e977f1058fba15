/* Stops the descendants that use our terminal, so that they neither draw over a prompt nor eat its keys. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "policy/base/arena.h"

/* A zeroed pause holds nobody. */
struct pause {
    struct arena arena;
    pid_t *stopped; /* parents before their children */
    size_t count;
};

/* Whether a process group is ours or that of a descendant. */
bool pause_owns_group(pid_t group);
/* A `terminal` of 0 stops every descendant, except unconfined ones in other sessions. */
void pause_begin(struct pause *pause, dev_t terminal);
void pause_end(struct pause *pause);
/* Ends those same processes, paused or not. The caller must be a subreaper. */
void pause_kill_descendants(void);
