/* Makes a run's folder and appends to its journal. Not thread-safe. */
#pragma once

#include "policy/base/text.h"
#include "supervisor/journal/store/store.h"

/* What the header says about the run. */
struct run_label {
    enum run_kind kind;
    const char *id;
    const char *session;
    const char *command;
    const char *targets;
};

struct run_log {
    const char *project;
    int folder;
    int fd;                           /* it holds a lock for as long as the run lives */
    struct file_state project_folder; /* as this run's folder has left it */
    bool has_successor;
    struct journal_progress progress;
    uint64_t copied_bytes; /* the part of `kept_bytes` that took new room */
    uint64_t count;        /* of records, the waiting ones included */
    struct text waiting;   /* records that are yet to be written */
    uint64_t waiting_count;
};

/* These return 0 or -errno. */
int run_log_create(struct run_log *log, const struct places *places, const struct run_label *label);
/* Writes the waiting records with one call. If that fails, they are dropped. */
int run_log_flush(struct run_log *log);

/* Adds a waiting record, and returns the offset that it will have. `other` may be NULL. */
uint64_t run_log_add(struct run_log *log, struct record_head head, const char *real, const char *other);
/* Whether another run of the project has begun to change things since this one did. */
bool run_log_has_successor(struct run_log *log);
/* Drops the waiting records. */
void run_log_discard(struct run_log *log);
void run_log_set_outcome(const struct run_log *log, uint64_t offset, enum record_outcome outcome);
void run_log_save_progress(const struct run_log *log);
