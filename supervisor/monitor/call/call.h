/* One trapped call, from its arrival to its reply. A handler gets this and nothing else. */
#pragma once

#include <errno.h>

#include "supervisor/kernel/identity.h"
#include "supervisor/kernel/process.h"
#include "supervisor/kernel/syscalls.h"
#include "supervisor/monitor/authorize/authorize.h"
#include "supervisor/monitor/call/arguments.h"
#include "supervisor/monitor/call/shared.h"

/* Besides a value, -errno or NEEDS_PROMPT, a handler may return one of these. */
enum {
    CALL_PROCEED = -5000, /* the kernel is to run the call */
    CALL_RETRY = -5002,   /* a name changed meanwhile: start over */
};

/* What a worker thread keeps from one call to the next. */
struct worker {
    struct arena arena;
    struct creator creator;
    bool own_umask; /* Docker refuses the unshare that gives a thread one */
};

/* What one try at a call holds. A prompt or CALL_RETRY drops it all, since names may have changed. */
struct attempt {
    int *handles;
    size_t handle_count;
    bool knows_creator;
    bool has_callers_umask; /* which differs from the supervisor's */
    bool holds_git;         /* the lock against folders becoming git directories, among its handles */
    bool holds_names;       /* the lock of that name */
};

enum whose_ids { IDS_OWN, IDS_CALLERS, IDS_COUNT };

struct call {
    const struct run_plan *plan;
    struct shared *shared;
    struct worker *worker;
    struct arena *arena; /* the worker's; it is reset after the reply */
    const struct request *request;
    const struct syscall_row *row;
    struct call_arguments args;
    struct authorization auth;
    struct attempt attempt;
    const struct identity *ids; /* by enum whose_ids, while the worker has the caller's; or NULL */
    struct outcome outcome;
};

/* A libc result as a handler's. */
static inline long or_errno(long result) {
    return result < 0 ? -errno : result;
}

/* Copies the arguments that the row describes. Returns 0 or -errno. */
int call_decode(struct call *call);
/* Has a descriptor closed with the attempt, and returns it. A negative one is only returned. */
int call_own(struct call *call, int fd);
/* Closes the handles that came after the first `count`. */
void call_close_since(struct call *call, size_t count);
/* Closes what the attempt opened. */
void call_end_attempt(struct call *call);
/* A handle on the operand's directory or descriptor, or -errno. */
int call_base(struct call *call, struct operand *operand);

/* The caller's process, and the program that it runs (or NULL). */
pid_t call_pid(struct call *call);
struct program *call_program(struct call *call);
bool call_is_waiting(const struct call *call);
/* Copy from or to the caller's memory. A caller that cannot be read is refused, with an explanation. */
int call_read(struct call *call, uint64_t address, void *buffer, size_t size);
int call_write(struct call *call, uint64_t address, const void *buffer, size_t size);
int call_read_string(struct call *call, uint64_t address, size_t limit, const char **ret_text);

/* Refuses something that no rule is about. */
void call_refuse(struct call *call, const char *what, const char *why, bool quiet);
/* Takes the `names` lock. With `exclusive`, no other call of the run is between resolving and acting. */
void call_lock_names(struct call *call, bool exclusive);
/* Lets renames go on, once nothing that is left to do depends on a name. */
void call_release_names(struct call *call);

/* For a call that is served with the caller's ids, changes between those and the supervisor's. */
void call_assume_ids(const struct call *call, enum whose_ids whose);

/* The caller as a maker of files, or NULL if it is gone. */
const struct creator *call_creator(struct call *call);
/* Around a call that creates a file: takes on the caller's umask. Returns the old one, or -errno. */
int call_enter_umask(struct call *call);
void call_leave_umask(struct call *call, int old);
