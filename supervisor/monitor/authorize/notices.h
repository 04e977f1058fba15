/* Tells the user and the log what was refused, asked or used: each thing once in a run. */
#pragma once

#include <stdatomic.h>

#include "supervisor/audit/write/audit.h"
#include "supervisor/kernel/hash_set.h"

struct notice {
    struct decision decision;
    bool refused;
    bool quiet;          /* a routine probe: named only if the command then fails */
    bool logged;         /* an exec has a record of its own */
    const char *answer;  /* for an ask: the prompter's word */
    const char *outcome; /* for a refused ask: why */
};

/* Zeroed but for the first two. */
struct notices {
    const struct policy *policy;
    struct audit *audit;
    struct hash_set seen;
    pthread_mutex_t lock;
    unsigned lines;
    char *quiet[4];
    size_t quiet_count;
    atomic_bool
        has_lost_work; /* a refusal that the command may not have noticed, so that the run must fail */
    atomic_bool has_skipped_file; /* a searcher has come across a file that it may not read */
};

/* Whether notices_post would have anything to do. */
bool notices_is_news(struct notices *notices, const struct notice *notice);
void notices_post(struct notices *notices, struct arena *arena, pid_t pid, const struct notice *notice);
/* Names the last few probes that were refused quietly. */
void notices_command_failed(struct notices *notices);
