/* A rotated file of lines that many processes append to at once. None of them ever waits for another. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "policy/base/text.h"

struct logfile {
    const char *path;
    long max_bytes;
    long keep_files;

    int fd;
    bool regular; /* a device such as /dev/null is only written to */
    dev_t device;
    ino_t inode;
    off_t size;
    off_t own_end;     /* where our last line ended; 0 while this file has none of ours */
    rlim_t size_limit; /* RLIMIT_FSIZE */
};

/* The caller has set the first three fields. Failures are -errno. */
int logfile_open(struct logfile *log);
/* Call before each line: rotates a full file and follows a rotation that someone else made. */
int logfile_prepare(struct logfile *log);
/* `line` ends with its newline. */
int logfile_append(struct logfile *log, const char *line, size_t length);

/* Sets `name` to that of a rotated file; generation 0 is the current one and 1 the newest before it. */
const char *logfile_name(struct text *name, const char *path, long generation);
