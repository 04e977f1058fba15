/*
 * The run's own view of git's files whose new content cannot be judged yet. A draft is a file in memory that
 * stands in for one file on the disk, for every process of the run. git outside sees only what was judged.
 *
 * A file that is written in place is judged at the first call after its last writer has closed it. The `exec`
 * lines of a rebase are judged when the command ends, and only if it leaves any. Until then they are
 * comments.
 */
#pragma once

#include <pthread.h>

#include "supervisor/monitor/git/copy.h"
#include "supervisor/monitor/git/review.h"
#include "supervisor/monitor/paths/resolve.h"

/* A zeroed one is ready. */
struct git_drafts {
    atomic_int count;
    atomic_bool has_refused;
    pthread_mutex_t lock; /* taken after `names` */
    struct git_draft *first;
};

/*
 * Opens the draft of the file behind `handle`, and starts one if `flags` write. `is_new`: the file was made
 * for this, and goes again if its content is refused. Returns a descriptor, -ENOENT if there is no draft, or
 * -errno.
 */
int git_draft_open(struct git_drafts *drafts, struct arena *arena, int handle, int flags, bool is_new);
/* As git_copy_read, but of the file's draft if it has one. */
int git_draft_read(struct git_drafts *drafts, struct arena *arena, int handle, struct git_copy *ret_copy);
/* What may go to the disk for now. It differs from `after` only for a to-do list with new `exec` lines. */
struct git_bytes git_draft_safe_part(const struct git_review *review, const struct git_entry *entry,
                                     struct git_bytes before, struct git_bytes after);
/* The file at a name holds only the safe part of `whole`. */
void git_draft_withhold(struct git_drafts *drafts, int folder, const char *name,
                        const struct git_copy *whole);

void git_drafts_settle_before(struct call *call);
/* For the end of the command and of the run. With `parent_waits`, the death of the supervisor's parent
 * withdraws a prompt. Returns false if any draft has been refused. */
bool git_drafts_settle(const struct run_plan *plan, struct shared *shared, bool parent_waits);
