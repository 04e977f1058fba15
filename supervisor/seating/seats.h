/* Which worker is pinned to which CPU. Each CPU has room for one. The caller provides the locking. */
#pragma once

#include "supervisor/kernel/affinity.h"

/* A zeroed one has no worker seated. */
struct seats {
    pid_t workers[CPU_SETSIZE];
};

/* A worker's own. Another may have unseated it since. */
struct seat {
    pid_t worker;
    int cpu;
};

/* For the calling worker. Takes a CPU, whose worker it unseats, or AFFINITY_USUAL. */
void seats_take(struct seats *seats, struct seat *seat, int cpu);
/* The CPU that the worker has, or else a free one, or AFFINITY_USUAL. */
int seats_choose(const struct seats *seats, const struct seat *seat);
void seats_vacate(struct seats *seats, int cpu);
