/* Calls that are refused outright, and those that only change how the broker must act for a process. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/calls/handlers.h"
#include "supervisor/kernel/process.h"

long handle_refused(struct call *call) {
    const char *name = call->row->name;
    const char *what = strcmp(name, "ioctl") == 0
                           ? arena_printf(call->arena, "ioctl %#x", (unsigned)call->request->args[1])
                           : arena_printf(call->arena, "the %s call", name);
    call_refuse(call, what, call->row->reason, false);
    return -call->row->error;
}

long handle_set_ids(struct call *call) {
    enum operation operation = call->row->operation;
    unsigned own = operation == OP_SET_UID ? geteuid() : getegid();
    bool changes = operation == OP_SET_RIGHTS;
    for (size_t i = 0; i < call->value_count; i++) {
        unsigned id = (unsigned)call->values[i];
        changes |= id != own && id != (unsigned)-1;
    }
    if (changes) {
        call->broker->ids_differ = true;
        seating_untether(call->broker->plan.seating, true); /* it may soon be beyond the supervisor's reach */
    }
    return CALL_PROCEED;
}

/* A daemon outlives a kill of the command's process group, so its supervisor must too. */
long handle_setsid(struct call *call) {
    (void)call;
    struct process_stat own;
    if (process_stat(getpid(), &own) == 0 && !own.terminal) { /* with one, prompts need the foreground */
        setpgid(0, 0);
    }
    return CALL_PROCEED;
}

/* Such a lock lasts until the last copy of the descriptor is closed, so none may be the supervisor's. */
long handle_lock(struct call *call) {
    if (strcmp(call->row->name, "fcntl") == 0 && (int)call->request->args[1] == F_SETLEASE) {
        call->broker->has_leases = true;
    }
    broker_await_handovers(call->broker);
    return CALL_PROCEED;
}

long handle_cpus(struct call *call) {
    seating_untether(call->broker->plan.seating, call->row->operation == OP_SET_CPUS);
    return CALL_PROCEED;
}
