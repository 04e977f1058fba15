/* The monitor receives a run's trapped calls, has each judged, and carries out those that are allowed. */
#pragma once

#include "supervisor/monitor/authorize/plan.h"
#include "supervisor/monitor/channel/channel.h"

/* A process has one monitor. Call this in that process. `plan` must outlive it. Returns 0 or -errno. */
int monitor_init(const struct run_plan *plan);
/* Serves the channel's calls, on this thread and on more as needed. Returns once this one is not needed. */
void monitor_serve(struct channel channel);
/* Returns once the monitor has closed its copy of each descriptor that it has given to a caller. */
void monitor_await_handovers(void);
/* Asks about the guarded files that the run has rewritten since its last call. */
void monitor_settle_drafts(int gone_fd);
