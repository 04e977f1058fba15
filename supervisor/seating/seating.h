/*
 * Which CPU a call is served on. It changes speed only.
 *
 * The kernel resumes a caller that gets a descriptor on whichever CPU is idle, and waking that one costs more
 * than the whole call. So a lone caller is tethered: while its calls keep coming, it shares one CPU with one
 * worker. It is let go before it could notice. When callers fill every CPU, the trouble is workers that queue
 * behind the same one, so each takes a CPU of its own.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "supervisor/seating/heirs.h"
#include "supervisor/seating/seats.h"
#include "supervisor/seating/traffic.h"

enum arrangement {
    SEATING_FREE,
    SEATING_TETHERED,
    SEATING_SPREAD,
};

struct seating {
    pthread_mutex_t lock;
    _Atomic enum arrangement arrangement;
    atomic_int callers; /* how many seem to be at work */
    int cpu_count;
    struct traffic traffic;

    int timer;      /* call seating_tick when it is readable; -1 if nothing is ever pinned */
    long period_ms; /* 0 once there can be no more heirs */
    struct heirs heirs;

    bool may_tether;
    int cpu;
    pid_t caller;
    pid_t front;     /* while it and the supervisor's first thread are on the tether too */
    bool was_called; /* since the last tick */
    int age;         /* in ticks */
    long last_call_us;
    int quick_calls; /* in a row, without a tether */

    struct seats seats;
};

/* In the front, on a zeroed seating. If `enabled`, this pins the front, so that the run starts tethered. */
void seating_init(struct seating *seating, bool enabled);
/* For the calling worker, which may have been started on the tether's CPU. */
struct seat seating_arrive(struct seating *seating);

/* A worker has received a call from `tid`. With `expect_more`, as at an exec, a burst is sure to follow. */
void seating_serve(struct seating *seating, struct seat *seat, pid_t tid, bool expect_more);
/* The calling worker is about to rest, or to wait for something other than a call. */
void seating_leave(struct seating *seating);
/* Gives every thread of the run its CPUs back; `for_good` if the command starts to choose its own. */
void seating_untether(struct seating *seating, bool for_good);
void seating_tick(struct seating *seating);
