/* Whether this machine can keep permwrap's promises, and by which means. */
#pragma once

#include "supervisor/context/options.h"

struct host {
    int landlock_abi;
    unsigned variant; /* RUN_ flags, which select the seccomp filter */
};

/* Also gives up the capabilities that no run may have. */
int host_examine(struct host *host, enum engine engine, struct error *error);
