/* Before Linux 5.19 a signal restarts a call that was already carried out, and mkdir would then say EEXIST.
 */
#pragma once

#include <pthread.h>

#include "supervisor/channel/channel.h"

struct call;

/* One thread's calls are served in order, and one that it gave up on is kept until it comes again. */
struct turn {
    pthread_mutex_t lock;
    struct request abandoned;
    uint64_t abandoned_paths;
    struct outcome owed;
};

/* All of these do nothing where calls are never repeated. */
void repeats_take_turn(struct call *call);
void repeats_end_turn(struct call *call);
/* Whether this is the repeat of an abandoned call, whose outcome it then has. */
bool repeats_recognise(struct call *call);
/* Keeps the outcome of a call whose caller no longer waits. */
void repeats_keep(struct call *call);
