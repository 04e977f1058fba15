/* Puts the old version of a file in a run's folder. */
#pragma once

#include "policy/config/policy.h"
#include "supervisor/journal/write/run_log.h"

/* A file that is about to change. */
struct journal_file {
    const char *real;
    /* `name` in `folder`. With an empty name, `folder` is a handle on the file itself. */
    int folder;
    const char *name;
    const struct statx *info; /* NULL if there is no such file yet */
};

/* These return 0 or -errno. A link costs no time and no room, but shows later writes to the file. */
int keep_link(struct run_log *log, const struct journal_file *file);
/* Takes the link back, if the file has not been removed after all. */
void keep_unlink(struct run_log *log, uint64_t id, uint64_t size);
/* A clone where the file system has them. Otherwise -EFBIG past a limit of `settings`. */
int keep_copy(struct run_log *log, const struct undo_settings *settings, const struct journal_file *file);
void keep_drop_copy(struct run_log *log, const struct file_state *state);
