/*
 * Records the changes of one run, each before it is made, and keeps what they would destroy. Nothing is
 * opened until the first change. Threads may share a journal.
 *
 * A change is made in three parts: begin a step with one of the functions below, make the change, and call
 * journal_end. If the first returns -errno, the change could not be taken back, and the step has not begun.
 */
#pragma once

#include "supervisor/journal/write/keep.h"

struct journal;

/* Called at the first change. */
typedef struct run_label journal_labeller(void *context, struct arena *arena);

/* The arguments must outlive the process. */
struct journal *journal_new(struct arena *arena, const struct places *places,
                            const struct undo_settings *settings, journal_labeller *label, void *context);

enum {
    STEP_MAY_LOSE = 1 << 0, /* begin even if old content cannot be kept */
    STEP_REBUILT = 1 << 1,  /* a tool can make the file again, so on a full disk it is not kept */
    STEP_OWN_FILE = 1 << 2, /* the run made the file that is to lose a name, so no old name is tied to it */

    /* For journal_change. */
    STEP_CONTENT = 1 << 3,     /* the bytes may change */
    STEP_TIMES = 1 << 4,       /* the times are set */
    STEP_REPLACES = 1 << 5,    /* another inode may take the name */
    STEP_IN_PASSING = 1 << 6,  /* it is not a change to list */
    STEP_OPEN_ENDED = 1 << 7,  /* the file can change unseen until the run ends */
    STEP_ATTRIBUTES = 1 << 11, /* extended attributes or ACLs are set */

    /* For journal_move. */
    STEP_EXCHANGE = 1 << 8,
    STEP_FROM_OUTSIDE = 1 << 9, /* the journal does not cover the first name */
    STEP_TO_OUTSIDE = 1 << 10,
};

/* Set `arena` and `how`, and zero the rest. */
struct journal_step {
    struct arena *arena;
    unsigned how;
    int loss; /* with STEP_MAY_LOSE: why something was not kept, as -errno; else 0 */

    struct journal *journal;
    struct step_record *records;
    size_t count;
    const char *in_use; /* the file whose result must wait for the step */
    bool holds_lock;
};

/* Of an existing file's content, mode, owner or times. */
int journal_change(struct journal *journal, struct journal_step *step, const struct journal_file *file);
/* The same for a removed file, which a descriptor still reaches. The store may hold a link to it. */
int journal_change_nameless(struct journal *journal, struct journal_step *step,
                            const struct journal_file *file);
/* `source` is the file that a hard link is made to, or NULL. It has no `real` if the journal does not cover
 * it. */
int journal_add(struct journal *journal, struct journal_step *step, const struct journal_file *entry,
                const struct journal_file *source);
/* `other_name` is the real path of another hard link to the file, or NULL if none is known. */
int journal_remove(struct journal *journal, struct journal_step *step, const struct journal_file *entry,
                   const char *other_name);
/* No other change of the run can begin until it has ended. */
int journal_move(struct journal *journal, struct journal_step *step, const struct journal_file *from,
                 const struct journal_file *to);
/* `created` is a descriptor for a file that the step has made, or -1. A step that has not begun is ignored.
 */
void journal_end(struct journal_step *step, bool is_done, int created);

/* Makes the run known, even if it changes nothing. */
void journal_open(struct journal *journal);
/* Records the results of all files that no process has open for writing. */
void journal_settle(struct journal *journal);
/* When no process of the run is left. `flags` are added to the header's. */
void journal_close(struct journal *journal, unsigned flags);
