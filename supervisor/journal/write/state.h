/* What journal.c, which runs a journal, shares with steps.c, which records the changes. */
#pragma once

#include <pthread.h>

#include "supervisor/journal/write/journal.h"
#include "supervisor/journal/write/pending.h"

struct journal {
    const struct places *places;
    const struct undo_settings *settings;
    journal_labeller *label;
    void *context;

    /*
     * Held while files are examined for their results, and taken before `lock`. A lease tells whether one is
     * still open for writing, and would make an open for writing fail just then.
     */
    pthread_mutex_t examining;
    pthread_mutex_t lock; /* for all below */
    pthread_cond_t has_pending;
    bool is_open;
    bool is_closed;
    bool is_idle; /* the thread that records results waits for `has_pending` */
    enum run_kind kind;
    bool is_disk_full; /* or nearly so, at the first change */
    bool is_lossy;
    int end_watch; /* a pidfd, or -1 */
    struct run_log log;
    struct pending pending;
    struct hash_set nameless; /* the removed files that have been copied */
};

/* With the lock held, before any record. Returns 0 or -errno. */
int journal_prepare(struct journal *journal);
