/*
 * The single changes that undo makes. Each goes into undo's own journal first, follows no symlink, and brings
 * the history up to date. They return 0 or -errno.
 */
#pragma once

#include "supervisor/journal/read/history.h"
#include "supervisor/journal/write/journal.h"

struct actor {
    struct history *history;
    struct journal *journal;
    bool force;
    struct arena scratch; /* for one node's actions */
    bool is_unrecorded;   /* the last failure came from the journal */
    bool has_lost;        /* --force has gone ahead with something that --redo cannot take back */
};

/* These fail with -ESTALE if the file has changed since the survey. */
int action_remove(struct actor *actor, struct file_node *node);
int action_move(struct actor *actor, struct file_node *node, struct slot *to);
/* Makes the node again as it was, except that a folder is open to its owner and has no time yet. If it is the
 * very file that comes back, `after` has its id, and it may still have to be put right. */
int action_create(struct actor *actor, struct file_node *node, struct slot *slot);
/* Writes the old content into the file that is there. */
int action_rewrite(struct actor *actor, struct file_node *node);
/* Sets the owner and the mode, and with `sets_time` the modification time. */
int action_set(struct actor *actor, struct file_node *node, const struct file_state *wanted, bool sets_time);
/* Gives a node that is back in its place its old ACLs and extended attributes, if it may have others. */
int action_restore_attributes(struct actor *actor, struct file_node *node);
