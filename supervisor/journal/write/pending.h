/*
 * The files that a run is still working on. Each one's result is recorded once it has been closed and left
 * alone for a moment. Undo compares the file with that result, and so knows of any later change, even one
 * that the user makes while the run goes on. Not thread-safe.
 */
#pragma once

#include <sys/queue.h>

#include "supervisor/journal/write/run_log.h"
#include "supervisor/kernel/hash_set.h"

enum {
    PENDING_CHANGED = 1 << 0, /* a record of a change covers it, and not just a note */
    PENDING_TIMES = 1 << 1,
    PENDING_CONTENT = 1 << 2,    /* its old content has been dealt with, or it is new */
    PENDING_OPEN = 1 << 4,       /* it may be, for writing */
    PENDING_COPIED = 1 << 3,     /* as `before` has it */
    PENDING_ATTRIBUTES = 1 << 5, /* its old extended attributes are recorded, or it is new */
};

struct pending_file {
    char *real;
    char *other_name; /* a hard link to the same file that the run has made or linked from; or NULL */
    uint64_t record;  /* the number of its latest one */
    uint64_t id;      /* or 0 for whichever file has the name */
    unsigned flags;
    unsigned users; /* changes that have begun and not ended */
    int64_t touched;
    int64_t copied; /* when */
    struct file_state before;
    TAILQ_ENTRY(pending_file) queue;
};

struct pending {
    void *by_name;                     /* for tsearch */
    TAILQ_HEAD(, pending_file) by_age; /* the longest untouched first */
    struct hash_set left_versions;     /* the files that the run wrote, as it left them */
};

/* A larger file is kept only once in a run, or appending to a log would copy it again and again. */
enum { PENDING_SMALL_BYTES = 1 << 20 };

void pending_init(struct pending *pending);
struct pending_file *pending_find(struct pending *pending, const char *real);
/* Finds or adds a file, and makes it the youngest. */
struct pending_file *pending_touch(struct pending *pending, const char *real);
/* For a name that has gone. With `is_tree`, for those below it too. */
void pending_forget(struct pending *pending, const char *real, bool is_tree);
/* Follows a rename or an exchange. `is_tree` tells whether a folder is involved. */
void pending_swap(struct pending *pending, const char *one, const char *other, bool is_tree);

/* The results of a few files are recorded in three steps, since the second is slow and needs no lock. */
enum { PENDING_BATCH = 16 };

struct pending_batch {
    struct arena arena;
    size_t count;
    struct pending_look {
        struct pending_file file; /* a copy */
        bool is_final;
        struct file_state result;
    } looks[PENDING_BATCH];
};

/* Takes the oldest of the files that were last touched before `due`. */
void pending_choose(const struct pending *pending, int64_t due, struct pending_batch *ret_batch);
/* Looks at them on the disk. With `has_ended`, no process is left that could hold a file open. */
void pending_examine(struct pending_batch *batch, bool has_ended);
/* Records the results of those that have not been touched since, and frees the batch. */
void pending_settle(struct pending *pending, struct run_log *log, struct pending_batch *batch);
