/*
 * Installers rewrite hooks and settings with the bytes that they already have. That needs no prompt, but an
 * open does not tell what will be written. So the writer gets a draft, a file in memory, and the real file
 * stays as it is. Before the run's next call, a draft that has come to differ is asked about. It is then
 * copied into the real file, or saved in TMPDIR with an explanation.
 */
#pragma once

#include <pthread.h>

#include "policy/base/table.h"
#include "supervisor/monitor/paths/resolve.h"

/* A zeroed one is ready. */
struct drafts {
    atomic_int count;
    pthread_mutex_t lock; /* held during a prompt, so that no call sees a file that is about to change */
    struct draft *first;

    pthread_mutex_t removed_lock;
    struct table removed; /* the last content of guarded files that the run has removed, by real path */
    size_t removed_bytes;
    struct arena removed_arena;
};

/*
 * These return a descriptor for the caller, or -1 if the open is to be judged as usual. The second makes the
 * real file too, if it is known what it may hold unasked: what the run has removed there, or, in an agent's
 * work tree, what the project has under the same name.
 */
int draft_open(struct call *call, const struct target *file, int flags);
int draft_create(struct call *call, const struct target *entry, int flags, mode_t mode);
/* Whether a rename would ask only to put an equal file in a guarded one's place. Removing `from` does as
 * well. */
bool draft_is_same_file(struct call *call, const struct target *from, const struct target *to);
/* The run is about to remove a file that it may read. */
void drafts_note_removal(struct call *call, const struct target *entry);

void drafts_settle_before(struct call *call);
/* For the end of a run. `gone_fd` withdraws a prompt. */
void drafts_settle(const struct run_plan *plan, struct shared *shared, int gone_fd);
