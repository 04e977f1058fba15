#include "supervisor/monitor/paths/facts.h"

#include <fcntl.h>
#include <string.h>

#include "policy/base/text.h"
#include "policy/knowledge/toolchains.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/paths/made.h"
#include "supervisor/monitor/paths/terminals.h"

/* Using a device or an open file is one thing; removing it or changing its owner is another. */
static bool only_uses(const struct call *call) {
    enum operation operation = call->row->operation;
    return operation == OP_OPEN || operation == OP_OPENAT2 || operation == OP_TRUNCATE ||
           operation == OP_UTIME || operation == OP_UTIMES || operation == OP_UTIMENS ||
           operation == OP_EXEC || (operation >= OP_CONNECT && operation <= OP_SENDMMSG);
}

static enum file_change change_of(const struct call *call, const struct target *target) {
    enum operation operation = call->row->operation;
    if (operation == OP_MKDIR || (operation == OP_UNLINK && (call->args.flags & AT_REMOVEDIR))) {
        return operation == OP_MKDIR ? CHANGE_NEW_FOLDER : CHANGE_FOLDER_REMOVAL;
    }
    if (operation == OP_CHMOD) {
        bool is_same =
            target->exists && (target->info.stx_mode & ALLPERMS) == (call->args.values[0] & ALLPERMS);
        return is_same ? CHANGE_NOTHING : CHANGE_IN_PLACE;
    }
    bool is_in_place = only_uses(call) || operation == OP_CHOWN || operation == OP_SETXATTR;
    return operation == OP_UNLINK ? CHANGE_REMOVAL : is_in_place ? CHANGE_IN_PLACE : CHANGE_ANY;
}

static enum git_effect git_effect_of(const struct call *call, const struct target *target) {
    enum operation operation = call->row->operation;
    /* What cannot be read hides the scripts that it names. */
    bool hides = operation == OP_CHMOD && target->exists && S_ISREG(target->info.stx_mode) &&
                 !(call->args.values[0] & S_IRUSR);
    bool sets_metadata = (operation == OP_CHMOD && !hides) || operation == OP_CHOWN ||
                         operation == OP_UTIME || operation == OP_UTIMES || operation == OP_UTIMENS ||
                         operation == OP_SETXATTR || operation == OP_REMOVEXATTR || operation == OP_SET_FLAGS;
    return sets_metadata || operation == OP_UNLINK || operation == OP_MKDIR ? GIT_EFFECT_NONE
                                                                            : target->git_effect;
}

static struct git_facts git_facts_for(struct call *call, const struct target *target) {
    const struct judge judge = plan_judge(call->plan, call->arena);
    struct git_facts facts = git_facts_of(&judge, target->real, git_effect_of(call, target));
    /* git takes even a socket for `objects` or `refs`. */
    if (call->row->operation == OP_BIND && git_is_marker(path_basename(target->real))) {
        facts.file = GIT_FILE_TARGET;
    }
    return facts;
}

static bool is_nameless(const struct target *target) {
    return target->real[0] != '/' ||
           (target->exists && target->info.stx_nlink == 0 && starts_with(target->real, "/memfd:"));
}

/* A removed file's name proves nothing: its folder may have been moved since, unseen by the rules. */
static bool is_lost(struct call *call, const struct target *target) {
    if (!target->removed || !target->by_descriptor || target->held_readable ||
        !S_ISREG(target->info.stx_mode)) {
        return false;
    }
    /* With no listener, files are made unseen, and a hostile program can read all of the project anyway. */
    if ((call->plan->variant & RUN_PRELOAD) && path_below(target->real, call->plan->places->project)) {
        return false;
    }
    return !made_has(call, FILE_MADE, &target->info) && !made_was_readable(call, &target->info);
}

/* A rename can put a file in a folder's place, by an exchange. An entry inside a moved folder has no
 * `parent`. */
static bool stays_folder(const struct call *call, const struct target *target) {
    return target->exists && S_ISDIR(target->info.stx_mode) &&
           (call->row->operation != OP_RENAME || target->parent < 0);
}

struct file_facts facts_at_hand(struct call *call, const struct target *target, unsigned access) {
    bool is_inherited = target->by_descriptor && inherited_has(&call->plan->inherited, &target->info, access);
    bool is_device = target->exists && S_ISCHR(target->info.stx_mode);
    return (struct file_facts){
        .route = ROUTE_SYSCALL,
        .real = target->real,
        .called = target->called,
        .change = change_of(call, target),
        .git = access == ACCESS_WRITE ? git_facts_for(call, target) : (struct git_facts){0},
        .holds =
            (is_nameless(target) ? FACT_NAMELESS : 0U) | (is_inherited ? FACT_INHERITED : 0U) |
            (is_lost(call, target) ? FACT_LOST : 0U) | (target->may_ignore_case ? FACT_MAY_IGNORE_CASE : 0U) |
            (only_uses(call) ? FACT_ONLY_USED : 0U) | (target->as_settings_copy ? FACT_SETTINGS_COPY : 0U) |
            (call->row->operation == OP_CONNECT ? FACT_CONNECTS : 0U) |
            (stays_folder(call, target) ? FACT_IS_FOLDER : 0U) |
            (!target->exists && target->parent >= 0 ? FACT_IS_NEW : 0U),
        .unknown = (is_device ? FACT_OWN_TERMINAL : 0U) | FACT_OWN_PROCESS | FACT_PROJECT_PROCESS |
                   FACT_WORLD_READABLE | FACT_MADE_BY_RUN | FACT_CREATED_BY_RUN | FACT_TOOLS_NEED_IT |
                   FACT_CALLER,
    };
}

void facts_find_out(struct call *call, const struct target *target, const struct file_answer *answer,
                    struct file_facts *facts, struct judge *judge) {
    bool holds = false;
    if (answer->needs == FACT_OWN_TERMINAL) {
        holds = terminal_is_own(call, &target->info);
    } else if (answer->needs == FACT_OWN_PROCESS) {
        pid_t pid = path_proc_pid(target->real);
        holds = pid == call_pid(call) || process_in_run(pid);
    } else if (answer->needs == FACT_PROJECT_PROCESS) {
        holds = process_descends_from(path_proc_pid(target->real), call->plan->family);
    } else if (answer->needs == FACT_WORLD_READABLE) {
        holds = target->exists &&
                file_is_world_readable(call->arena, target->real, target->info.stx_mode, answer->entry);
    } else if (answer->needs == FACT_MADE_BY_RUN) {
        holds = made_owns_scratch(call, target, answer->entry);
    } else if (answer->needs == FACT_CREATED_BY_RUN) {
        holds = made_under_this_name(call, target);
    } else if (answer->needs == FACT_TOOLS_NEED_IT) {
        holds =
            toolchains_need(call->plan->places, call->arena, target->real, target->called, answer->access);
    } else if (answer->needs == FACT_CALLER) {
        judge->lineage = caller_lineage(&call->auth.caller);
    }
    facts->unknown &= ~(unsigned)answer->needs;
    facts->holds |= holds ? answer->needs : 0U;
}
