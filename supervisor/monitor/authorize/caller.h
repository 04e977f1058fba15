/* The thread that a request comes from. What is known of it is read from /proc when it is first needed. */
#pragma once

#include "supervisor/monitor/authorize/ancestry.h"

/* Set the first three members and zero the rest. */
struct caller {
    struct ancestry *ancestry;
    struct arena *arena;
    pid_t tid;

    pid_t pid;
    struct program *program;
    uint64_t started; /* the process's start time, if the search for its program has shown it */
    bool program_sought;
};

/* The process that the thread belongs to, or 0 if it is gone. */
pid_t caller_pid(struct caller *caller);
/* The program that it runs, or NULL if that is not known. It stays valid until caller_release. */
struct program *caller_program(struct caller *caller);
/* The same, in the form that the policy takes. */
const struct lineage *caller_lineage(struct caller *caller);
void caller_release(struct caller *caller);
