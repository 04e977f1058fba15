/* One draft: drafts.c starts it, and drafts_settle.c ends it. */
#pragma once

#include <sys/stat.h>

#include "supervisor/monitor/files/drafts.h"

struct content {
    const char *bytes;
    size_t length;
    mode_t mode;
};

struct draft {
    struct draft *next;
    struct arena arena;
    int memory; /* read-only, so that a lease tells whether the writer still has it open */
    int file;   /* the real one, open for writing */
    const char *real;
    struct content known; /* what that holds */
    struct decision ask;
    const char *program;
    const char *const *argv;
    pid_t pid;
    bool is_approved;
    struct stat copied; /* `memory`, when it last matched the real file */
};

void draft_free(struct draft *draft);
/* Takes the lock of the run's drafts, and lets other calls be served if that means a wait. */
void drafts_lock(struct call *call);
