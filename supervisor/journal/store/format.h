/*
 * A run's journal as it lies on the disk: a header, the header's texts, and then one record for each change.
 * It is binary because a record is written before every change, and a file's name need not be UTF-8. Numbers
 * are little-endian. Times are nanoseconds since 1970. docs/undo.md describes the format.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define JOURNAL_MAGIC "permwrap"
/* In a run's folder, beside the files that it has kept. */
#define JOURNAL_FILE "log"

enum { JOURNAL_VERSION = 1, JOURNAL_MAX_PATH = 64 << 10, JOURNAL_MAX_TEXTS = 64 << 20 };

/* The longest tick of the clock from which files get their times. */
enum { JOURNAL_TICK_NS = 20 * 1000 * 1000 };

/* `undo` and `undo --redo` record their own changes, so that they can be finished or taken back in turn. */
enum run_kind { RUN_COMMAND, RUN_UNDO, RUN_REDO };

enum {
    RUN_CLOSED = 1 << 0,   /* it ended in order, and `length` is final */
    RUN_COMPLETE = 1 << 1, /* an undo or redo that left nothing to do */
    RUN_LOSSY = 1 << 2,    /* some changes could not be recorded */
};

/* The part of the header that is rewritten while the run lasts. */
struct journal_progress {
    int64_t until;   /* the run changed nothing after this time */
    int64_t changed; /* the time of its last record of a change */
    uint64_t length;
    uint64_t kept_bytes;
    uint64_t flags;
};

struct journal_header {
    char magic[8];
    uint32_t version;
    uint32_t kind;
    uint32_t text_length; /* the project, the session, the command and the targets, each ended by a NUL */
    uint32_t text_checksum;
    struct journal_progress progress;
};

struct file_state {
    uint64_t id;   /* stands for the inode */
    uint64_t size; /* of a device: its number */
    int64_t changed;
    int64_t modified_seconds;
    uint32_t modified_nanoseconds;
    uint32_t mode; /* 0 if there is no file, or nothing is known */
    uint32_t links;
    uint32_t uid;
    uint32_t gid;
    uint32_t digest; /* see digest.h; 0 if there is none */
};

/* Except for RECORD_RESULT, `state` is that of the file at `path` before the change. */
enum record_kind {
    RECORD_NOTE, /* the file is about to be affected in passing, as a folder is by a new entry */
    RECORD_CHANGE,
    RECORD_ADD,
    RECORD_LINK,   /* `path` is a new name for the file that has `state` */
    RECORD_REMOVE, /* with all that is below it */
    RECORD_MOVE,   /* to `other` */
    RECORD_EXCHANGE,
    /*
     * How the run left the file of an earlier record. A mode of 0 means that it was no longer there, and an
     * id with that, that another file had taken its name.
     */
    RECORD_RESULT,
    RECORD_NAMELESS, /* a change to a removed file, through a descriptor; its id tells which */
    RECORD_KINDS,
};

enum {
    RECORD_CONTENT = 1 << 0,         /* the change may alter or drop the file's bytes */
    RECORD_TIMES = 1 << 1,           /* it sets the times */
    RECORD_COPIED = 1 << 2,          /* the run's folder has a copy of the file */
    RECORD_LINKED = 1 << 3,          /* it has the file itself */
    RECORD_WRITES = 1 << 4,          /* the file itself may get other bytes, so a link to it is not enough */
    RECORD_UNTOUCHED = 1 << 5,       /* of a result: nothing was written after all, and the copy is gone */
    RECORD_HAS_ATTRIBUTES = 1 << 6,  /* `other` holds the file's extended attributes; see attributes.h */
    RECORD_SETS_ATTRIBUTES = 1 << 7, /* and the change may alter them */
};

/* A record comes before its change, and this is written afterwards. */
enum record_outcome { OUTCOME_BEGUN, OUTCOME_DONE, OUTCOME_FAILED };

/* `path` and `other` follow, without a NUL. A path in the project is relative to it. */
struct record_head {
    uint32_t checksum; /* of all the rest but `outcome` */
    uint8_t outcome;
    uint8_t kind;
    uint16_t flags;
    uint32_t path_length;
    uint32_t other_length; /* the second path, a symlink's text, or extended attributes */
    int64_t time;
    uint64_t subject; /* of a result: the number of the earlier record, from 0 */
    struct file_state state;
};

_Static_assert(sizeof(struct journal_header) == 64 && sizeof(struct record_head) == 88 &&
                   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the stored layout");

int64_t journal_now(void);
uint32_t journal_checksum(const void *bytes, size_t length, uint32_t so_far);
uint32_t record_checksum(const struct record_head *head, const char *path, const char *other);
/* Whether a reader cannot assume that such a record was carried out. */
bool record_needs_outcome(enum record_kind kind);

/* Call it before state_of, which makes ids according to the project's file system. Not thread-safe. */
void state_examine_disk(const char *project);
struct file_state state_of(const struct statx *info);
/* Does not follow a symlink. Returns 0 or -errno. */
int state_read(int folder, const char *name, struct file_state *ret_state);
bool state_has_same_time(const struct file_state *one, const struct file_state *other);
/* Whether it was modified after a time. */
bool state_is_newer(const struct file_state *state, int64_t time);
bool state_has_same_access(const struct file_state *one, const struct file_state *other);
/* By size and modification time. */
bool state_has_same_content(const struct file_state *one, const struct file_state *other);
/* In all that undo restores. The time of a folder or a FIFO is left out, as any use changes it. */
bool state_is_same(const struct file_state *one, const struct file_state *other);

/* The names of kept files in a run's folder. */
struct kept_name {
    char text[20];
};

/* A file can have several versions, and this tells them apart. */
uint64_t state_version(const struct file_state *state);
struct kept_name kept_copy_name(uint64_t version);
struct kept_name kept_link_name(uint64_t id);
