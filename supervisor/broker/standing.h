/* What the baseline makes of a file, given the facts that only a live run has. */
#pragma once

#include "supervisor/broker/resolve.h"

enum standing {
    STANDING_NONE,
    STANDING_FREE,     /* no rule is about it: a pipe, or a file that the run was handed open */
    STANDING_BASELINE, /* exempt from catch-alls and floating patterns */
    STANDING_SHARED,   /* exempt from the catch-all of external_directory */
    STANDING_QUIET,    /* a routine probe */
    STANDING_FOREIGN,  /* the insides of a process that is not part of the run */
    STANDING_LOST,     /* a removed file, of which nobody knows whether it could be read */
};

enum standing standing_of(struct call *call, const struct target *target, unsigned access);
