/* One trapped call: its arguments, copied once, and what the broker finds while serving it. */
#pragma once

#include "supervisor/broker/workers.h"
#include "supervisor/kernel/syscalls.h"

/* Besides a value or -errno, a handler may return one of these. */
enum {
    CALL_PROCEED = -5000, /* the kernel is to run the call */
    CALL_ASK = -5001,     /* put `asks` to the human, and start over if they are approved */
    CALL_RETRY = -5002,   /* a name changed meanwhile: start over */
};

struct operand {
    bool present;
    int dirfd;
    const char *path; /* NULL if the call acts on the descriptor itself */
    int base;         /* a handle on what dirfd stands for, once it is needed */
};

struct call {
    struct broker *broker;
    struct worker *worker;
    struct arena *arena;
    const struct request *request;
    const struct syscall_row *row;
    struct operand first;
    struct operand second;
    unsigned flags;
    uint64_t values[4];
    size_t value_count;
    struct outcome outcome;

    struct decision *asks;
    size_t ask_count;
    const char *const *asking_argv; /* for the prompt, if not the caller's own */
    struct finding *findings;
    size_t finding_count;
    struct audit_record *exec; /* to be logged before the reply */
    bool runs_new_text;        /* if it starts a shell, the gate has not seen the text */

    int *handles; /* closed when the attempt is over */
    size_t handle_count;
    pid_t pid;
    struct program *program;
    uint64_t started; /* the process's start time, if the search for its program has shown it */
    bool program_sought;
    bool knows_creator;
    bool holds_names;
    bool left_descriptor; /* for a repeat of this call */
};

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

void call_note(struct call *call, const struct finding *finding);
/* Refuses something that no rule is about. */
void call_refuse(struct call *call, const char *what, const char *why, bool quiet);
/* Lets renames go on, once nothing that is left to do depends on a name. */
void call_release_names(struct call *call);

/* The caller as a maker of files, or NULL if it is gone. */
const struct creator *call_creator(struct call *call);
/* Around a call that creates a file: takes on the caller's umask. Returns the old one, or -errno. */
int call_enter_umask(struct call *call);
void call_leave_umask(struct call *call, int old);
