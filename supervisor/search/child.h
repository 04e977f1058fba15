/* Runs a searcher as the supervisor's own child, outside the run's filter. */
#pragma once

#include <sys/types.h>

#include "supervisor/kernel/landlock.h"
#include "supervisor/search/claims.h"

struct search_child {
    pid_t caller; /* whose limits and priority it gets */
    int program;  /* a handle, as is the next */
    int folder;
    const char *const *argv;
    const char *const *environment;
    int streams[3];
    size_t output_limit; /* for each file that it writes */
    struct landlock landlock;
};

/* Returns its wait status, or -1 if it could not be started. It is killed once `stop` is readable, or the
 * claims are contested. */
int search_child_run(const struct search_child *child, int stop, const struct claims *claims);
