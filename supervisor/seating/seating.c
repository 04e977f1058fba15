#include "supervisor/seating/seating.h"

#include <stdint.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "supervisor/kernel/clock.h"

/* Three calls in a row, each this soon after the last, make a burst. */
enum { BURST_CALLS = 3, BURST_GAP_US = 300 };
/* A tether ends after a tick without a call, and now and then so that the kernel can find a freer CPU. */
enum { TICK_MS = 4, MAX_AGE = 8 };
/* A fork that was under way when the tether ended takes long if its process is large. */
enum { LAST_SEARCH_MS = 1024 };

static void set_timer(struct seating *seating, long ms) {
    const struct timespec period = {ms / 1000, ms % 1000 * 1000000};
    timerfd_settime(seating->timer, 0, &(struct itimerspec){period, period}, NULL);
    seating->period_ms = ms;
}

static void let_launchers_go(struct seating *seating) {
    if (seating->front) {
        if (getppid() == seating->front) {
            affinity_set(seating->front, AFFINITY_USUAL);
        }
        affinity_set(getpid(), AFFINITY_USUAL);
        seating->front = 0;
    }
}

static void end_tether(struct seating *seating) {
    if (seating->arrangement == SEATING_TETHERED) {
        let_launchers_go(seating);
        seating->arrangement = SEATING_FREE;
        seating->quick_calls = 0;
        if (seating->caller && affinity_of(seating->caller) == seating->cpu) {
            affinity_set(seating->caller, AFFINITY_USUAL);
        }
        seating->caller = 0;
        seats_vacate(&seating->seats, seating->cpu);
        heirs_unpin(&seating->heirs, 0);
    }
}

static void give_up(struct seating *seating) {
    if (seating->may_tether) {
        seating->may_tether = false;
        set_timer(seating, 0);
    }
}

static void tether(struct seating *seating, pid_t tid) {
    /* The one before may go on computing, so it is for the kernel to find the new one a CPU. */
    if (seating->caller && affinity_of(seating->caller) != AFFINITY_OTHER) {
        end_tether(seating);
        return;
    }
    seating->caller = 0;
    int had = affinity_of(tid);
    bool is_heir = had >= 0 && heirs_may_include(&seating->heirs, tid);
    if ((had == AFFINITY_USUAL || is_heir) && (had == seating->cpu || affinity_set(tid, seating->cpu))) {
        seating->caller = tid;
        return;
    }
    end_tether(seating);
    if (had >= 0 && !is_heir) { /* it was pinned from outside, and its heirs are to stay so */
        give_up(seating);
    }
}

static void begin_tether(struct seating *seating, int cpu) {
    if (!seating->period_ms) {
        heirs_start(&seating->heirs);
    }
    if (seating->period_ms != TICK_MS) {
        set_timer(seating, TICK_MS);
    }
    seating->arrangement = SEATING_TETHERED;
    seating->cpu = cpu;
    seating->age = 0;
}

static bool is_burst(struct seating *seating) {
    long now = now_us();
    seating->quick_calls = now - seating->last_call_us < BURST_GAP_US ? seating->quick_calls + 1 : 1;
    seating->last_call_us = now;
    return seating->quick_calls >= BURST_CALLS;
}

static void serve_lone_caller(struct seating *seating, pid_t tid, bool expect_more) {
    if (seating->arrangement != SEATING_TETHERED) {
        seating->arrangement = SEATING_FREE;
        int here = sched_getcpu();
        if (!seating->may_tether || here < 0 || !(expect_more || is_burst(seating))) {
            return;
        }
        begin_tether(seating, here);
    }
    seating->was_called = true;
    if (tid != seating->caller) {
        tether(seating, tid);
    }
}

void seating_serve(struct seating *seating, struct seat *seat, pid_t tid, bool expect_more) {
    if (seating->timer < 0) {
        return;
    }
    pthread_mutex_lock(&seating->lock);
    traffic_note(&seating->traffic, tid);
    int callers = traffic_callers(&seating->traffic);
    if (seating->callers != callers) {
        seating->callers = callers;
    }
    int cpu = AFFINITY_USUAL;
    if (callers == 1) {
        serve_lone_caller(seating, tid, expect_more);
        cpu = seating->arrangement == SEATING_TETHERED ? seating->cpu : cpu;
    } else {
        end_tether(seating);
        bool fills_cpus = callers >= seating->cpu_count;
        seating->arrangement = fills_cpus ? SEATING_SPREAD : SEATING_FREE;
        cpu = fills_cpus ? seats_choose(&seating->seats, seat) : cpu;
    }
    seats_take(&seating->seats, seat, cpu);
    pthread_mutex_unlock(&seating->lock);
}

struct seat seating_arrive(struct seating *seating) {
    struct seat seat = {gettid(), AFFINITY_USUAL};
    int cpu = affinity_of(0);
    if (cpu >= 0 && seating->timer >= 0) {
        pthread_mutex_lock(&seating->lock);
        seats_take(&seating->seats, &seat, cpu);
        pthread_mutex_unlock(&seating->lock);
    }
    return seat;
}

void seating_leave(struct seating *seating) {
    pthread_mutex_lock(&seating->lock);
    int cpu = affinity_of(0);
    if (cpu >= 0 && seating->seats.workers[cpu] == gettid()) {
        seats_vacate(&seating->seats, cpu);
    }
    pthread_mutex_unlock(&seating->lock);
}

void seating_untether(struct seating *seating, bool for_good) {
    pthread_mutex_lock(&seating->lock);
    if (seating->arrangement == SEATING_TETHERED) {
        end_tether(seating);
    } else if (seating->period_ms) {
        heirs_unpin(&seating->heirs, 0);
    }
    if (for_good) {
        give_up(seating);
    }
    pthread_mutex_unlock(&seating->lock);
}

void seating_tick(struct seating *seating) {
    uint64_t ticks = 0;
    pthread_mutex_lock(&seating->lock);
    if (read(seating->timer, &ticks, sizeof ticks) > 0) {
        let_launchers_go(seating);
        heirs_unpin(&seating->heirs, seating->caller);
        if (seating->arrangement != SEATING_TETHERED) {
            set_timer(seating, seating->period_ms < LAST_SEARCH_MS ? 2 * seating->period_ms : 0);
        } else if (!seating->was_called || ++seating->age > MAX_AGE) {
            end_tether(seating);
        }
        seating->was_called = false;
    }
    pthread_mutex_unlock(&seating->lock);
}

void seating_init(struct seating *seating, bool enabled) {
    seating->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    seating->cpu_count = CPU_COUNT(affinity_usual());
    int here = sched_getcpu();
    enabled = enabled && seating->cpu_count > 1 && here >= 0 && heirs_open(&seating->heirs);
    seating->timer = enabled ? timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK) : -1;
    if (seating->timer >= 0 && affinity_set(0, here)) {
        seating->may_tether = true;
        seating->front = getpid();
        begin_tether(seating, here);
    }
}
