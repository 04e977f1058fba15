#include "supervisor/broker/standing.h"

#include <fcntl.h>
#include <string.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "supervisor/broker/made.h"
#include "supervisor/broker/terminals.h"
#include "supervisor/broker/walk.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/process.h"

/* What ps and its kin show of any process. */
static const char PUBLIC_PROCESS_FILES[] =
    "task stat statm status cmdline comm cgroup limits loginuid sessionid "
    "wchan schedstat oom_score oom_score_adj oom_adj cpuset";

/* Using a device or an open file is one thing; removing it or changing its owner is another. */
static bool only_uses(const struct call *call) {
    enum operation operation = call->row->operation;
    return operation == OP_OPEN || operation == OP_OPENAT2 || operation == OP_TRUNCATE ||
           operation == OP_UTIME || operation == OP_UTIMES || operation == OP_UTIMENS ||
           operation == OP_EXEC || (operation >= OP_CONNECT && operation <= OP_SENDMMSG);
}

static bool is_nameless(const struct target *target) {
    return target->real[0] != '/' ||
           (target->exists && target->info.stx_nlink == 0 && starts_with(target->real, "/memfd:"));
}

static enum standing standing_in_proc(struct call *call, const char *real, pid_t pid, unsigned access) {
    /* Writing into a tool's memory would bring foreign code into a sealed run. */
    if ((call->broker->plan.variant & RUN_SEALED) && access == ACCESS_WRITE && ends_with(real, "/mem")) {
        return STANDING_FOREIGN;
    }
    if (pid == call_pid(call) || process_in_run(pid)) {
        return STANDING_BASELINE;
    }
    const char *rest = strchrnul(real + strlen("/proc/"), '/');
    if (starts_with(rest, "/task/")) {
        rest = strchrnul(rest + strlen("/task/"), '/');
    }
    bool is_public = access == ACCESS_READ && (!rest[0] || word_in(rest + 1, PUBLIC_PROCESS_FILES));
    return is_public ? STANDING_BASELINE : STANDING_FOREIGN;
}

static bool is_world_readable(struct call *call, const struct target *target,
                              const struct baseline_entry *entry) {
    if (!target->exists || !(target->info.stx_mode & S_IROTH)) {
        return false;
    }
    char *folder = arena_strdup(call->arena, target->real);
    for (char *slash; (slash = strrchr(folder, '/')) > folder + entry->length;) {
        *slash = '\0';
        struct statx info;
        if (handle_stat(AT_FDCWD, folder, &info) < 0 || !(info.stx_mode & S_IXOTH)) {
            return false;
        }
    }
    return true;
}

static enum standing standing_by_entry(struct call *call, const struct target *target,
                                       const struct baseline_entry *entry) {
    if (entry->quiet) {
        return STANDING_QUIET;
    }
    bool holds = true;
    if (entry->extent == EXTENT_PUBLIC || entry->extent == EXTENT_SHARED) {
        holds = is_world_readable(call, target, entry);
    } else if (entry->extent == EXTENT_MADE) {
        holds = made_owns_scratch(call, target, entry);
    } else if (entry->extent == EXTENT_ENTRY) {
        holds = only_uses(call);
    }
    if (!holds) {
        return STANDING_NONE;
    }
    return entry->extent == EXTENT_SHARED ? STANDING_SHARED : STANDING_BASELINE;
}

/* Its folder may have been moved since, and no walk of that folder saw it. */
static bool is_lost(struct call *call, const struct target *target) {
    if (!target->removed || !target->by_descriptor || target->held_readable ||
        !S_ISREG(target->info.stx_mode)) {
        return false;
    }
    /* With no listener, files are made unseen, and a hostile program can read all of the project anyway. */
    if ((call->broker->plan.variant & RUN_PRELOAD) &&
        path_below(target->real, call->broker->places->project)) {
        return false;
    }
    return !made_has(call, FILE_MADE, &target->info) &&
           !recent_has(&call->broker->removed, mark_of_file(0, &target->info));
}

enum standing standing_of(struct call *call, const struct target *target, unsigned access) {
    const struct run_plan *plan = &call->broker->plan;
    if (is_nameless(target) || (target->by_descriptor && only_uses(call) &&
                                inherited_has(&plan->inherited, &target->info, access))) {
        return STANDING_FREE;
    }
    if (access == ACCESS_READ && is_lost(call, target)) {
        return STANDING_LOST;
    }
    pid_t pid = walk_proc_pid(target->real);
    if (pid) {
        return standing_in_proc(call, target->real, pid, access);
    }
    if (target->exists && terminal_is_own(call, &target->info)) {
        return STANDING_BASELINE;
    }
    const struct baseline_entry *entry = baseline_find(plan->baseline, target->real, access);
    return entry ? standing_by_entry(call, target, entry) : STANDING_NONE;
}
