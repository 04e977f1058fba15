#include "supervisor/monitor/paths/permit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/knowledge/guards/guards.h"
#include "policy/knowledge/searchers.h"
#include "supervisor/kernel/tree.h"
#include "supervisor/masks/opened_files.h"
#include "supervisor/monitor/paths/facts.h"
#include "supervisor/monitor/paths/made.h"

struct verdict permit_weigh(struct call *call, const struct target *target, unsigned access) {
    struct judge judge = plan_judge(call->plan, call->arena);
    struct file_facts facts = facts_at_hand(call, target, access);
    for (;;) {
        struct ruling ruling = RULING_EMPTY;
        ruling.keep_all = true;
        const struct file_answer answer = decide_file(&judge, &facts, access, &ruling);
        if (!answer.needs) {
            opened_files_note(judge.policy, call->arena, &ruling);
            return (struct verdict){ruling, answer.quiet, answer.external};
        }
        facts_find_out(call, target, &answer, &facts, &judge);
    }
}

int permit_verdict(struct call *call, const struct verdict *verdict) {
    return authorize(&call->auth, &verdict->ruling,
                     (verdict->quiet ? AUTHORIZE_QUIETLY : 0U) |
                         (verdict->external ? AUTHORIZE_LOG_USE : 0U));
}

int permit_as_search(struct call *call, const struct verdict *verdict) {
    return authorize(&call->auth, &verdict->ruling,
                     AUTHORIZE_AS_SEARCH | (verdict->quiet ? AUTHORIZE_QUIETLY : 0U));
}

static int stop_at_first(void *context, const char *below, const struct statx *info) {
    (void)context;
    (void)below;
    (void)info;
    return -ENOTEMPTY;
}

/* The error that the kernel has in store for the call whatever the policy says, or 0. */
static int fails_anyway(const struct call *call, const struct target *target, unsigned access) {
    enum operation operation = call->row->operation;
    bool by_mode = operation == OP_OPEN || operation == OP_OPENAT2 || operation == OP_TRUNCATE;
    if (operation == OP_CHMOD && target->exists && target->info.stx_uid != geteuid() &&
        !(call->plan->variant & RUN_PRIVILEGED)) {
        return -EPERM;
    }
    if (target->parent < 0 && !by_mode) {
        return 0;
    }
    int handle = target->parent >= 0 ? target->parent : target->fd;
    int mode = access == ACCESS_READ ? R_OK : W_OK;
    bool fails = syscall(SYS_faccessat2, handle, "", mode, AT_EMPTY_PATH | AT_EACCESS) < 0;
    if (fails && (errno == EACCES || errno == EROFS)) {
        return -errno;
    }
    /* git tidies up by trying to remove each folder above a file, .git included. */
    bool removes_folder = operation == OP_UNLINK && S_ISDIR(target->info.stx_mode);
    return removes_folder && tree_visit(target->parent, target->name, stop_at_first, NULL) == -ENOTEMPTY
               ? -ENOTEMPTY
               : 0;
}

/* Whether the caller is a searcher that has come across a file of the project. */
static bool is_met_by_search(struct call *call, const struct target *target) {
    const struct lineage *caller = caller_lineage(&call->auth.caller);
    const struct operand *given = &call->args.first;
    return (call->row->operation == OP_OPEN || call->row->operation == OP_OPENAT2) && caller &&
           path_below(target->real, call->plan->places->project) &&
           (searcher_identify(caller->file, caller->argv) ||
            same_text(authorize_git_subcommand(&call->auth), "grep")) &&
           (given->dirfd != AT_FDCWD || !searcher_was_given(caller->argv, given->path));
}

static int permit_one(struct call *call, const struct target *target, unsigned access) {
    const struct verdict verdict = permit_weigh(call, target, access);
    int doomed = verdict.ruling.deciding.action == ACTION_ALLOW ? 0 : fails_anyway(call, target, access);
    if (!doomed && access == ACCESS_READ && verdict.ruling.deciding.action != ACTION_ALLOW &&
        is_met_by_search(call, target)) {
        int result = permit_as_search(call, &verdict);
        if (result == -EACCES) {
            call->plan->notices->has_skipped_file = true;
        }
        return result;
    }
    int result = doomed ? doomed : permit_verdict(call, &verdict);
    if (result == 0 && access == ACCESS_WRITE && verdict.external && made_was_copied(call, target->real)) {
        call_refuse(call, arena_printf(call->arena, "changing %s", target->real),
                    "this command has read a copy without its credentials and comments, which would be lost",
                    false);
        return -EACCES;
    }
    return result;
}

int permit(struct call *call, const struct target *target, unsigned access) {
    int result = access & ACCESS_WRITE ? permit_one(call, target, ACCESS_WRITE) : 0;
    if ((access & ACCESS_READ) && authorize_goes_on(result)) {
        result = authorize_worse(result, permit_one(call, target, ACCESS_READ));
    }
    /* All that was read about the caller came by its tid, which is its own only while it waits. */
    return result == 0 && !call_is_waiting(call) ? -ESRCH : result;
}

int permit_names_below(struct call *call, const struct target *target) {
    int result = 0;
    for (const struct guard *guard = guards_first(policy_guards(call->plan->policy), ACCESS_WRITE);
         guard && authorize_goes_on(result); guard = guard->next) {
        const char *below = path_below(guard->path, target->real);
        if (below && below[0]) {
            const struct target guarded = {.real = guard->path, .fd = -1, .parent = -1};
            result = authorize_worse(result, permit(call, &guarded, ACCESS_WRITE));
        }
    }
    return result;
}

int permit_with_names_below(struct call *call, const struct target *target) {
    int result = permit(call, target, ACCESS_WRITE);
    return authorize_goes_on(result) ? authorize_worse(result, permit_names_below(call, target)) : result;
}
