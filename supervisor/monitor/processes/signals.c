/* Signals and limits for other processes. A run reaches its own, and what earlier runs of the project left.
 */
#include <signal.h>
#include <unistd.h>

#include "supervisor/kernel/process.h"
#include "supervisor/monitor/processes/handlers.h"

static bool is_of_project(const struct call *call, pid_t pid) {
    return process_descends_from(pid, call->plan->family);
}

static long refuse(struct call *call, pid_t pid) {
    if (getpgid(pid) < 0) {
        return -ESRCH;
    }
    call_refuse(call, arena_printf(call->arena, "%s on process %d", call->row->name, pid),
                "no command of this project started it", false);
    return -EPERM;
}

/* The supervisor may be able to signal more than a caller that has changed its ids. */
static long send_for(struct call *call, pid_t pid, int signal) {
    const char *own = call->shared->ids_differ ? process_status(call->arena, call->request->tid) : NULL;
    uint64_t uid = process_number(own, "Uid", 10);
    if (uid != 0 && uid != process_number(process_status(call->arena, pid), "Uid", 10)) {
        return -EPERM;
    }
    return or_errno(kill(pid, signal));
}

struct members {
    pid_t *pids; /* that the caller may signal */
    size_t count;
    bool beyond_run;
    pid_t stranger;
};

/* `group` 0 stands for every process. */
static struct members find_members(struct call *call, pid_t group) {
    struct members members = {0};
    pid_t *all = NULL;
    for (size_t i = 0, count = process_list(call->arena, &all); i < count; i++) {
        pid_t pid = all[i];
        if (group ? getpgid(pid) != group : pid == call_pid(call)) {
            continue;
        }
        bool own = process_in_run(pid);
        if (own || (group && is_of_project(call, pid))) {
            ARENA_PUSH(call->arena, members.pids, members.count, pid);
            members.beyond_run |= !own;
        } else {
            members.stranger = pid;
        }
    }

    return members;
}

static long kill_many(struct call *call, pid_t target, int signal) {
    pid_t group = target == -1  ? 0
                  : target == 0 ? getpgid(call->request->tid)
                                : (pid_t)(0U - (unsigned)target);
    /* Agents signal the group of each command that has ended, and finding members takes a pass over /proc. */
    bool is_empty = group < 0 || (group > 1 && kill(-group, 0) < 0 && errno == ESRCH);
    const struct members members = is_empty ? (struct members){0} : find_members(call, group);
    if (members.count == 0) {
        return members.stranger && group ? refuse(call, members.stranger) : -ESRCH;
    }
    if (!members.beyond_run && !(call->plan->variant & RUN_UNSCOPED)) {
        return CALL_PROCEED; /* Landlock leaves the strangers out */
    }
    long result = -ESRCH;
    for (size_t i = 0; i < members.count; i++) {
        long sent = send_for(call, members.pids[i], signal);
        result = result == 0 ? 0 : sent;
    }
    return result;
}

long handle_kill(struct call *call) {
    pid_t target = (pid_t)call->args.values[0];
    int signal = (int)call->args.values[1];
    if (target <= 0) {
        return kill_many(call, target, signal);
    }
    unsigned variant = call->plan->variant;
    if (process_in_run(target)) {
        return (variant & RUN_PRELOAD) && (variant & RUN_UNSCOPED) ? send_for(call, target, signal)
                                                                   : CALL_PROCEED;
    }
    /* Signal 0 only tells whether a process exists, as /proc does. */
    return signal == 0 || is_of_project(call, target) ? send_for(call, target, signal) : refuse(call, target);
}

long handle_reach(struct call *call) {
    pid_t target = (pid_t)call->args.values[0];
    if (target == 0 || target == call->request->tid) {
        return CALL_PROCEED;
    }
    /* A negative target is a group, for F_SETOWN. Only its leader can vouch for it. */
    pid_t process = target < 0 ? (pid_t)(0U - (unsigned)target) : target;
    return process_in_run(process) ? CALL_PROCEED : refuse(call, process);
}
