/*
 * Has the undo journal record a change that a call is allowed to make. Call one of these just before the
 * change, and record_end just after it. They return 0, -errno, or NEEDS_PROMPT if something would be lost.
 */
#pragma once

#include "supervisor/journal/write/journal.h"
#include "supervisor/monitor/paths/resolve.h"

/* With the STEP_ flags of journal_change: the file is emptied or cut short. */
enum { RECORDING_TRUNCATES = 1 << 16 };

int record_change(struct call *call, struct journal_step *ret_step, const struct target *file, unsigned how);
/* `source` is the file that a hard link is made to, or NULL. */
int record_addition(struct call *call, struct journal_step *ret_step, const struct target *entry,
                    const struct target *source);
int record_move(struct call *call, struct journal_step *ret_step, const struct target *from,
                const struct target *to, bool exchanges);
/* Returns `result`, which is that of the change. */
long record_end(struct journal_step *step, long result);
/* unlinkat, with its record. */
long remove_recorded(struct call *call, const struct target *entry, int flags);

/*
 * For what the supervisor does to a file by itself, outside any call: it replaces the file with a copy that
 * has other content, or removes it. Nobody is asked.
 */
void record_own_change(const struct run_plan *plan, struct arena *arena, struct journal_step *ret_step,
                       int folder, const char *real, bool removes);
