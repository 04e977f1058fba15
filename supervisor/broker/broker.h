/* The broker receives a run's trapped calls, has each judged, and carries out those that are allowed. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "policy/confine/baseline.h"
#include "supervisor/broker/ancestry.h"
#include "supervisor/broker/fifos.h"
#include "supervisor/broker/inherited.h"
#include "supervisor/broker/notices.h"
#include "supervisor/broker/repeats.h"
#include "supervisor/channel/channel.h"
#include "supervisor/kernel/identity.h"
#include "supervisor/prompt/prompter.h"
#include "supervisor/seating/seating.h"

/* What a run has settled before its command starts. */
struct run_plan {
    const struct policy *policy;
    const struct baseline *baseline;
    struct audit *audit;
    struct notices *notices;
    struct prompter *prompter;
    struct network *network;
    struct seating *seating;
    struct inherited inherited;
    const char *typed;
    unsigned variant;   /* RUN_ facts */
    const char *family; /* the process name of every supervisor in this project */
    bool takes_shortcuts;
    bool starts_shell;              /* the first exec is the shell for text that the gate has judged */
    const struct decision *granted; /* the asks that were approved at the gate */
    size_t granted_count;
};

struct pool {
    atomic_int idle;
    atomic_int running; /* the idle ones too, but not those that rest, or wait for a prompt or a FIFO */
    atomic_int resting;
    atomic_int early_calls;
    sem_t recalled;
    int limit; /* one for each CPU */
};

struct broker {
    struct run_plan plan;
    const struct places *places;
    struct channel channel;
    struct pool pool;
    struct turn turns[64];
    struct fifos fifos;
    int links; /* a handle on /proc/self/fd */
    /* Held for reading from resolving a name to acting on it. A rename holds it for writing. */
    pthread_rwlock_t names;
    /* Held for reading while a descriptor is both the caller's and still the supervisor's. */
    pthread_rwlock_t handovers;
    pthread_mutex_t shared_umask;
    atomic_bool ids_differ;
    atomic_bool command_started;
    atomic_bool has_leases;             /* an open may then wait for their holder */
    _Atomic uint64_t plain_reads[1024]; /* marks of system files that have been allowed outright */
    struct marks made;
    struct recent removed; /* files that the run could read when it removed them */
    struct marks approved_execs;
    struct ancestry ancestry;
};

/* Returns 0 or -errno. The channel is set later. */
int broker_init(struct broker *broker, const struct run_plan *plan);
/* Waits until the supervisor has closed its copies of the descriptors that callers have by now. */
void broker_await_handovers(struct broker *broker);
