/* What all the calls of a run share. */
#pragma once

#include "supervisor/monitor/authorize/ancestry.h"
#include "supervisor/monitor/call/locks.h"
#include "supervisor/monitor/call/pool.h"
#include "supervisor/monitor/channel/channel.h"

struct shared {
    struct channel channel;
    struct pool pool;
    mode_t umask; /* the supervisor's own */
    struct locks locks;
    struct ancestry ancestry;
    atomic_bool ids_differ; /* a process of the run may have other ids than the supervisor */

    /* Each of these belongs to the module that it is named after, and only that module looks inside. */
    struct repeats *repeats;
    struct waits *waits;
    struct git_drafts *git_drafts;
    struct made *made;
    struct drafts *drafts;
    struct plain_reads *plain_reads;
    struct blocking_opens *blocking_opens;
    struct waivers *waivers;
};
