#include "supervisor/broker/permit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/confine/folding.h"
#include "policy/confine/guards.h"
#include "supervisor/broker/settle.h"
#include "supervisor/broker/standing.h"
#include "supervisor/kernel/tree.h"

static bool is_external_catch_all(const struct decision *decision) {
    return strcmp(decision->surface, "external_directory") == 0 &&
           (!decision->pattern || !decision->pattern[strspn(decision->pattern, "*")]);
}

static struct ruling judged(struct call *call, const struct file_request *request, bool scoped, bool shared) {
    const struct judge judge = settle_judge(call, scoped);
    struct ruling ruling = RULING_EMPTY;
    ruling.keep_all = shared;
    judge_file(&judge, request, &ruling);
    if (!shared) {
        return ruling;
    }
    struct ruling lifted = RULING_EMPTY;
    for (size_t i = 0; i < ruling.all_count; i++) {
        if (!is_external_catch_all(&ruling.all[i])) {
            ruling_add(&lifted, call->arena, &ruling.all[i]);
        }
    }
    return lifted;
}

/* git cannot work in a subdirectory without looking at the rest of the work tree. */
static bool is_git_reading_its_tree(struct call *call, const struct file_request *request) {
    const char *tree = call->broker->places->work_tree;
    if (request->access != ACCESS_READ || !tree || !path_below(request->real, tree)) {
        return false;
    }
    const struct program *program = call_program(call);
    return program &&
           word_in(program->lineage.file, "/usr/bin/git /bin/git /usr/local/bin/git /usr/lib/git-core/git "
                                          "/usr/libexec/git-core/git");
}

struct verdict permit_weigh(struct call *call, const struct target *target, unsigned access) {
    enum standing standing = standing_of(call, target, access);
    struct verdict verdict = {.ruling = RULING_EMPTY, .quiet = standing == STANDING_QUIET};
    if (standing == STANDING_FREE) {
        return verdict;
    }
    if (standing == STANDING_FOREIGN) {
        verdict.ruling.deciding =
            system_refusal(target->real, access, "it belongs to a process outside this run");
        verdict.quiet = access == ACCESS_READ; /* ps tries every process */
        return verdict;
    }
    if (standing == STANDING_LOST) {
        verdict.ruling.deciding =
            system_refusal(target->real, access, "it has been removed, and was not open for reading");
        return verdict;
    }
    const char *escaped = target->may_ignore_case
                              ? folding_escaped(call->broker->plan.policy, call->arena, target->real, access)
                              : NULL;
    if (escaped) {
        verdict.ruling.deciding = system_refusal(
            target->real, access,
            arena_printf(call->arena, "this disk may ignore case, and spelt another way the name matches %s",
                         escaped));
        return verdict;
    }
    const struct file_request request = {.real = target->real,
                                         .called = target->called,
                                         .access = access,
                                         .baseline = standing == STANDING_BASELINE};
    bool shared = standing == STANDING_SHARED;
    verdict.ruling = judged(call, &request, false, shared);
    if (verdict.ruling.deciding.action != ACTION_ALLOW && !settle_is_approved(call, &verdict.ruling)) {
        shared |= is_git_reading_its_tree(call, &request);
        verdict.ruling = judged(call, &request, true, shared);
    }
    verdict.external =
        !request.baseline && !shared && !path_below(target->real, call->broker->places->project);
    return verdict;
}

int permit_verdict(struct call *call, const struct verdict *verdict) {
    const struct decision *deciding = &verdict->ruling.deciding;
    if (verdict->external && deciding->action == ACTION_ALLOW && deciding->surface) {
        call_note(call, &(struct finding){.decision = *deciding});
    }
    return settle(call, &verdict->ruling, verdict->quiet);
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
        !(call->broker->plan.variant & RUN_PRIVILEGED)) {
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

static int permit_one(struct call *call, const struct target *target, unsigned access) {
    const struct verdict verdict = permit_weigh(call, target, access);
    int doomed = verdict.ruling.deciding.action == ACTION_ALLOW ? 0 : fails_anyway(call, target, access);
    return doomed ? doomed : permit_verdict(call, &verdict);
}

int permit(struct call *call, const struct target *target, unsigned access) {
    int result = access & ACCESS_WRITE ? permit_one(call, target, ACCESS_WRITE) : 0;
    if ((access & ACCESS_READ) && settle_goes_on(result)) {
        result = settle_both(result, permit_one(call, target, ACCESS_READ));
    }
    /* All that was read about the caller came by its tid, which is its own only while it waits. */
    return result == 0 && !call_is_waiting(call) ? -ESRCH : result;
}

int permit_names_below(struct call *call, const struct target *target) {
    const struct guards *guards = policy_guards(call->broker->plan.policy);
    int result = 0;
    for (size_t i = 0; i < guards->count && settle_goes_on(result); i++) {
        const char *below = path_below(guards->items[i].path, target->real);
        if (below && below[0]) {
            const struct target guarded = {.real = guards->items[i].path, .fd = -1, .parent = -1};
            result = settle_both(result, permit(call, &guarded, ACCESS_WRITE));
        }
    }
    return result;
}

int permit_with_names_below(struct call *call, const struct target *target) {
    int result = permit(call, target, ACCESS_WRITE);
    return settle_goes_on(result) ? settle_both(result, permit_names_below(call, target)) : result;
}

bool permit_is_plain_system_read(struct call *call, const char *real) {
    const struct baseline_entry *entry = baseline_find(call->broker->plan.baseline, real, ACCESS_READ);
    const struct file_request request = {.real = real, .access = ACCESS_READ, .baseline = true};
    return entry && entry->extent == EXTENT_TREE && !entry->quiet &&
           judged(call, &request, false, false).deciding.action == ACTION_ALLOW;
}
