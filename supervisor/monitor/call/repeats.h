/* Before Linux 5.19 a signal restarts a call that was already carried out, and mkdir would then say EEXIST.
 */
#pragma once

#include <pthread.h>

#include "supervisor/monitor/channel/channel.h"

struct call;

struct absence {
    pid_t tid;
    struct absence *next;
};

/* One thread's calls are served in order, and one that it gave up on is kept until it comes again. */
struct turn {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    struct absence *absent; /* calls that are out waiting for a FIFO or a connection */
    struct request abandoned;
    uint64_t abandoned_paths;
    struct outcome owed;
};

/* A zeroed one is ready. Threads share a turn if their ids differ by a multiple of its size. */
struct repeats {
    struct turn turns[64];
};

/* All of these do nothing where calls are never repeated. */
void repeats_take_turn(struct call *call);
void repeats_end_turn(struct call *call);
/* In place of those two around work that may succeed after its caller has given up. Its repeat waits for it.
 */
void repeats_leave(struct call *call, struct absence *absence);
void repeats_return(struct call *call, const struct absence *absence);
/* Whether this is the repeat of an abandoned call, whose outcome it then has. */
bool repeats_recognise(struct call *call);
/* Keeps the outcome of a call whose caller no longer waits. Returns whether that is a descriptor. */
bool repeats_keep(struct call *call);
/* Call this after the turn if it was: a kept descriptor must not hold a FIFO open if no repeat comes. */
void repeats_expire(struct call *call);
