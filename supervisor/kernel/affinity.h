/* The CPUs that a thread may run on. A tid of 0 is the calling thread. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

enum { AFFINITY_USUAL = -1, AFFINITY_OTHER = -2 };

/* The CPUs that permwrap was started with. Empty if there are too many to tell. Call it before any pin. */
const cpu_set_t *affinity_usual(void);
/* The one CPU that a thread is pinned to, or one of the above. A thread that is gone has AFFINITY_OTHER. */
int affinity_of(pid_t tid);
/* Takes a CPU or AFFINITY_USUAL. */
bool affinity_set(pid_t tid, int cpu);
