/* Calls that are refused outright, and those that only change how the monitor must act for a process. */
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/kernel/process.h"
#include "supervisor/monitor/files/blocking_open.h"
#include "supervisor/monitor/processes/handlers.h"

long handle_refused(struct call *call) {
    const char *name = call->row->name;
    const char *what = call->request->number == SYS_ioctl
                           ? arena_printf(call->arena, "ioctl %#x", (unsigned)call->request->args[1])
                           : arena_printf(call->arena, "the %s call", name);
    call_refuse(call, what, call->row->reason, false);
    return -call->row->error;
}

long handle_set_ids(struct call *call) {
    enum operation operation = call->row->operation;
    unsigned own = operation == OP_SET_UID ? geteuid() : getegid();
    bool changes = operation == OP_SET_RIGHTS;
    for (size_t i = 0; i < call->args.value_count; i++) {
        unsigned id = (unsigned)call->args.values[i];
        changes |= id != own && id != (unsigned)-1;
    }
    if (changes) {
        call->shared->ids_differ = true;
    }
    return CALL_PROCEED;
}

/* A daemon leaves the command's process group, and so outlives a kill of that group. It still needs its
 * supervisor, which therefore leaves the group too. */
long handle_setsid(struct call *call) {
    (void)call;
    struct process_stat own;
    if (process_stat(getpid(), &own) == 0 && !own.terminal) { /* with one, prompts need the foreground */
        setpgid(0, 0);
    }
    return CALL_PROCEED;
}

/* flock, OFD locks and leases last until the last copy of a descriptor is closed. So before one is taken, the
 * supervisor must have closed its copies. */
long handle_lock(struct call *call) {
    if (call->request->number == SYS_fcntl && (int)call->request->args[1] == F_SETLEASE) {
        blocking_open_expect_leases(call);
    }
    locks_await_handovers(&call->shared->locks);
    return CALL_PROCEED;
}
