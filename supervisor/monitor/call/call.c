#include "supervisor/monitor/call/call.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "supervisor/kernel/process.h"

/* Turns a failure to read the caller into a refusal with its reason: a call that cannot be read is never
 * allowed. */
static int checked(struct call *call, int result) {
    if (result != -EPERM && result != -EACCES) {
        return result;
    }
    call_refuse(call, "the file calls of a non-dumpable process", "permwrap cannot see what it asks for",
                false);
    return -EACCES;
}

int call_read(struct call *call, uint64_t address, void *buffer, size_t size) {
    return checked(call, process_read(call->request->tid, address, buffer, size));
}

int call_write(struct call *call, uint64_t address, const void *buffer, size_t size) {
    return call_is_waiting(call) ? checked(call, process_write(call->request->tid, address, buffer, size))
                                 : -ESRCH;
}

int call_read_string(struct call *call, uint64_t address, size_t limit, const char **ret_text) {
    return checked(call, process_read_string(call->arena, call->request->tid, address, limit, ret_text));
}

static int decode_path(struct call *call, struct operand *operand, uint64_t address) {
    enum operation operation = call->row->operation;
    if (!address && (operation == OP_UTIMES || operation == OP_UTIMENS) && operand->dirfd != AT_FDCWD) {
        return 0; /* futimens */
    }
    operand->present = true;
    return call_read_string(call, address, PATH_MAX, &operand->path);
}

int call_decode(struct call *call) {
    call->args.first = call->args.second = (struct operand){.dirfd = AT_FDCWD, .base = -1};
    call->args.flags = call->row->flags;
    const uint64_t *argument = call->request->args;
    int result = 0;
    for (const char *letter = call->row->signature; *letter && result == 0; letter++, argument++) {
        struct operand *operand = *letter == 'D' || *letter == 'P' ? &call->args.second : &call->args.first;
        if (*letter == 'd' || *letter == 'D') {
            operand->present = true;
            operand->dirfd = (int)*argument;
        } else if (*letter == 'p' || *letter == 'P') {
            result = decode_path(call, operand, *argument);
        } else if (*letter == 'f') {
            call->args.flags |= (unsigned)*argument;
        } else if (*letter == 'v') {
            call->args.values[call->args.value_count++] = *argument;
        }
    }
    return result;
}

int call_own(struct call *call, int fd) {
    if (fd >= 0) {
        ARENA_PUSH(call->arena, call->attempt.handles, call->attempt.handle_count, fd);
    }
    return fd;
}

void call_close_since(struct call *call, size_t count) {
    while (call->attempt.handle_count > count) {
        close(call->attempt.handles[--call->attempt.handle_count]);
    }
}

void call_end_attempt(struct call *call) {
    call_close_since(call, 0);
    call->args.first.base = call->args.second.base = -1;
    call->attempt.holds_git = false;
    call->attempt.knows_creator = false;
}

int call_base(struct call *call, struct operand *operand) {
    if (operand->base >= 0) {
        return operand->base;
    }
    /* Without a path, AT_FDCWD is a bad descriptor like any other negative number. */
    int dirfd = operand->dirfd == AT_FDCWD && !operand->path ? -1 : operand->dirfd;
    int fd = call_own(call, process_open_base(call->request->tid, dirfd));
    if (fd < 0) {
        return fd == -ENOENT ? -EBADF : checked(call, fd);
    }
    return operand->base = fd;
}

pid_t call_pid(struct call *call) {
    return caller_pid(&call->auth.caller);
}

struct program *call_program(struct call *call) {
    return caller_program(&call->auth.caller);
}

bool call_is_waiting(const struct call *call) {
    return call->shared->channel.waiting(&call->shared->channel, call->request);
}

void call_refuse(struct call *call, const char *what, const char *why, bool quiet) {
    authorize_refuse(&call->auth, what, why, quiet);
}

void call_lock_names(struct call *call, bool exclusive) {
    (exclusive ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&call->shared->locks.names);
    call->attempt.holds_names = true;
}

void call_release_names(struct call *call) {
    if (call->attempt.holds_names) {
        call->attempt.holds_names = false;
        pthread_rwlock_unlock(&call->shared->locks.names);
    }
}

void call_assume_ids(const struct call *call, enum whose_ids whose) {
    if (call->ids && identity_assume(&call->ids[whose]) < 0) {
        report("the supervisor cannot change between its own ids and a caller's");
        _exit(STATUS_FAILURE);
    }
}

const struct creator *call_creator(struct call *call) {
    if (!call->attempt.knows_creator) {
        call->attempt.knows_creator = process_read_creator(&call->worker->creator, call->request->tid) == 0;
    }
    return call->attempt.knows_creator ? &call->worker->creator : NULL;
}

int call_enter_umask(struct call *call) {
    const struct creator *creator = call_creator(call);
    if (!creator) {
        return -ESRCH;
    }
    if (!call->worker->own_umask) {
        pthread_mutex_lock(&call->shared->locks.umask);
    }
    /* The kernel must apply it: masking by hand would be wrong under a default ACL. */
    call->attempt.has_callers_umask = creator->umask != call->shared->umask;
    return (int)(call->attempt.has_callers_umask ? umask(creator->umask) : creator->umask);
}

void call_leave_umask(struct call *call, int old) {
    if (call->attempt.has_callers_umask) {
        umask((mode_t)old);
    }
    if (!call->worker->own_umask) {
        pthread_mutex_unlock(&call->shared->locks.umask);
    }
}
