/* Which program each process of the run is, and which programs led to it, as recorded at exec. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/stat.h>

#include "policy/decide/judge/judge.h"

struct program {
    struct lineage lineage; /* first, so that lineage.parent is a program too */
    pid_t pid;
    uint64_t started;
    uint64_t image; /* the hash of what /proc/PID/exe shows once the exec has succeeded */
    uint64_t serial;
    size_t size;
    unsigned depth;
    unsigned holders;
    struct program *parent;
    struct program *next_in_bucket;
};

/* A zeroed ancestry is empty. */
struct ancestry {
    atomic_bool command_started; /* until its first exec, the only caller is permwrap's own child */
    pthread_mutex_t lock;
    struct program *buckets[256];
    uint64_t serial;
    size_t bytes;
    size_t bytes_after_sweep;
};

struct exec_record {
    pid_t pid;
    const char *file;
    const char *const *argv;
    const struct statx *image;
    struct program *caller;
    uint64_t started; /* or 0, if it has not been read yet */
};

/* What a process is running, or NULL. Both return a program that the caller must release. */
struct program *ancestry_find(struct ancestry *ancestry, pid_t pid, uint64_t *ret_started);
struct program *ancestry_record(struct ancestry *ancestry, const struct exec_record *record);
void ancestry_release(struct ancestry *ancestry, struct program *program);
