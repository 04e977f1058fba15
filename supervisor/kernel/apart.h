/*
 * Children of the supervisor that carry a filter of their own and yet are no part of its run, so that no
 * process of the run may look into them.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

struct apart {
    _Atomic pid_t pid; /* set before the child runs; 0 again once it is collected */
    int ended;         /* an eventfd, which is readable from then on */
    int wait_status;
    atomic_bool taken;
};

/* NULL if too many are in use. */
struct apart *apart_take(void);
/* For one whose child has been collected, or was never started. */
void apart_give_back(struct apart *apart);
/* For the thread that collects children, with each status that it gets. */
void apart_note_status(pid_t pid, int wait_status);
bool apart_any(void);
bool apart_has(pid_t pid);
