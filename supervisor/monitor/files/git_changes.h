/* The part that git's files play in a call that makes, opens, links or renames. */
#pragma once

#include "supervisor/monitor/git/drafts.h"

struct git_change {
    struct call *call;
    const struct target *to;
    struct git_review review;
    struct git_entry entry;
    bool needs_draft; /* if it is created, what is written to it has to be judged */
    bool matters;     /* repositories may appear or move */
    /* If set, the caller's file must not get the name: `safe` is installed in its place. */
    bool copies;
    struct git_copy whole;
    struct git_copy safe;
    bool is_same; /* the name has those bytes and that mode already */
};

/*
 * Call this before `to` is permitted, then one of the next two once it has been, and git_change_end once the
 * change is made. They return 0, -errno or NEEDS_PROMPT.
 */
int git_change_begin(struct call *call, struct target *to, struct git_change *ret_change);
/* `mode` is S_IFDIR, S_IFREG for a file that git_open_created will get, or 0. */
int git_change_permit_new(struct git_change *change, mode_t mode, const char *link_text);
int git_change_permit_move(struct git_change *change, const struct target *from);
/* If it `copies`. With `exchanged`, what had the name goes there. */
int git_change_install(const struct git_change *change, unsigned flags, const struct target *exchanged);
void git_change_end(struct git_change *change);

/*
 * Opens an existing file's draft in its place, or a copy as staged_open does, with all permission that this
 * needs. Returns the descriptor, -ENOENT if the file itself is to be opened, another -errno or NEEDS_PROMPT.
 */
int git_open_existing(struct call *call, struct target *file, int flags);
/* Takes the descriptor of a file that has just been created, and returns the one for the caller or -errno. */
int git_open_created(struct git_change *change, int fd, int flags);
