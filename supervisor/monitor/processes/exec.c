/* execve and execveat. The kernel must run these itself, so Landlock is what binds a racing caller. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/caches/caches.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/process.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/processes/hand_over.h"
#include "supervisor/monitor/processes/handlers.h"
#include "supervisor/monitor/processes/waivers.h"
#include "supervisor/monitor/search/route.h"

enum { HEADER_SIZE = 256, MAX_INTERPRETERS = 4 };

/* The file that was named, or an interpreter that a #! line names. */
struct stage {
    struct target file;
    const char *called;
    const char *const *argv;
};

static int find_runnable(struct call *call, struct operand *operand, unsigned how, struct stage *stage) {
    int result = resolve_file(call, operand, how, 0, &stage->file);
    if (result < 0) {
        return result;
    }
    stage->called = operand->path[0] ? operand->path : stage->file.real;
    if (!S_ISREG(stage->file.info.stx_mode)) {
        return S_ISLNK(stage->file.info.stx_mode) ? -ELOOP : -EACCES;
    }
    return (int)or_errno(syscall(SYS_faccessat2, stage->file.fd, "", X_OK, AT_EMPTY_PATH | AT_EACCESS));
}

/* What follows the #! of a script, else NULL. */
static char *interpreter_line(struct call *call, const struct target *file) {
    char header[HEADER_SIZE] = "";
    AUTO_FD int fd = handle_reopen(file->fd, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0 || read(fd, header, sizeof header - 1) < 3 || strncmp(header, "#!", 2) != 0) {
        return NULL;
    }
    const char *line = header + 2 + strspn(header + 2, " \t");
    size_t length = strcspn(line, "\n");
    while (length > 0 && strchr(" \t", line[length - 1])) {
        length--;
    }
    return length ? arena_strndup(call->arena, line, length) : NULL;
}

/* The kernel passes the interpreter, the rest of the line as one argument, the script, and its arguments. */
static const char *const *interpreter_argv(struct arena *arena, char *line, const struct stage *script) {
    const char **argv = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, argv, count, line);
    char *rest = line + strcspn(line, " \t");
    if (*rest) {
        *rest++ = '\0';
        ARENA_PUSH(arena, argv, count, rest + strspn(rest, " \t"));
    }
    ARENA_PUSH(arena, argv, count, script->called);
    for (size_t i = 1; script->argv[0] && script->argv[i]; i++) {
        ARENA_PUSH(arena, argv, count, script->argv[i]);
    }
    ARENA_PUSH(arena, argv, count, NULL);
    return argv;
}

/* Adds the asks that the exec has been spared, or has had approved, to `passed`. */
static int permit_command(struct call *call, const struct stage *stage, struct ruling *passed) {
    const struct exec_request request = {stage->file.real, stage->called, stage->argv,
                                         caller_lineage(&call->auth.caller)};
    const struct judge judge = authorize_judge(&call->auth);
    struct ruling ruling = RULING_EMPTY;
    judge_exec(&judge, &request, &ruling);
    if (ruling.deciding.action == ACTION_ALLOW ||
        waiver_is_own_cleanup(call, stage->file.real, stage->argv)) {
        return 0;
    }
    bool approved = ruling.deciding.action == ACTION_ASK && waiver_is_approved(call, &ruling.deciding);
    int result = approved ? 0 : authorize(&call->auth, &ruling, 0);
    if (result == 0) {
        ruling_add(passed, call->arena, &ruling.deciding);
    }
    if (result == 0 && !approved) {
        waiver_remember(call, &ruling.deciding, call_program(call));
    }
    return result;
}

static int permit_stage(struct call *call, const struct stage *stage, struct ruling *passed) {
    const struct run_plan *plan = call->plan;
    bool is_typed_shell = plan->starts_shell && !call->shared->ancestry.command_started;
    int result = is_typed_shell ? 0 : permit_command(call, stage, passed);
    return authorize_goes_on(result) ? authorize_worse(result, permit(call, &stage->file, ACCESS_READ))
                                     : result;
}

/* The kernel would fail the exec without a word. A file with no path, such as a memfd, is not Landlock's. */
static int check_landlock(struct call *call, const struct target *file) {
    const struct runnable *runnable = call->plan->runnable;
    bool may_run = runnable->count == 0 || file->info.stx_nlink == 0;
    for (size_t i = 0; !may_run && i < runnable->count; i++) {
        may_run = path_below(file->real, runnable->paths[i]);
    }
    if (!may_run) {
        call_refuse(
            call, arena_printf(call->arena, "running %s", file->real),
            "the folders that programs may run from are fixed when a command starts, and this one was "
            "not there yet or no external_directory rule names it",
            false);
    }
    return may_run ? 0 : -EACCES;
}

/* Leaves the last stage, which is the program that the process will be, in *stage. */
static int permit_all_stages(struct call *call, struct stage *stage, struct ruling *passed) {
    for (int depth = 0;; depth++) {
        int result = permit_stage(call, stage, passed);
        result = result == 0 ? check_landlock(call, &stage->file) : result;
        char *line = result == 0 ? interpreter_line(call, &stage->file) : NULL;
        if (!line) {
            return result;
        }
        stage->argv = interpreter_argv(call->arena, line, stage);
        struct operand operand = {.present = true, .dirfd = AT_FDCWD, .path = line, .base = -1};
        result = depth == MAX_INTERPRETERS ? -ELOOP : find_runnable(call, &operand, RESOLVE_FOLLOW, stage);
        if (result < 0) {
            return result;
        }
    }
}

static void prepare_record(struct call *call, const struct stage *stage) {
    const struct program *parent = call_program(call);
    while (parent && parent->pid == call_pid(call)) {
        parent = parent->parent;
    }
    char cwd[PATH_MAX];
    ssize_t length = readlink(arena_printf(call->arena, "/proc/%d/cwd", call->request->tid), cwd, sizeof cwd);
    if (!call->auth.exec) { /* an earlier attempt may have noted the answer to a prompt */
        call->auth.exec = arena_alloc(call->arena, sizeof *call->auth.exec);
    }
    call->auth.exec->event = EVENT_EXEC;
    call->auth.exec->pid = call_pid(call);
    call->auth.exec->ppid = parent ? parent->pid : getpid();
    call->auth.exec->cwd = length > 0 ? arena_strndup(call->arena, cwd, (size_t)length) : NULL;
    call->auth.exec->argv = stage->argv;
    call->auth.exec->value = stage->file.real;
}

long handle_exec(struct call *call) {
    struct shared *shared = call->shared;
    struct stage stage;
    int result = find_runnable(call, &call->args.first, resolve_how(call->args.flags), &stage);
    if (result < 0 || (result = process_read_strings(call->arena, call->request->tid, call->args.values[0],
                                                     &stage.argv)) < 0) {
        return result;
    }
    if (search_route_expects(call, &stage.file, stage.argv)) {
        return CALL_PROCEED;
    }
    long handed = call->plan->agent ? hand_over_exec(call, &stage.file, stage.argv) : 0;
    if (handed != 0) {
        return handed;
    }
    prepare_record(call, &stage);
    struct ruling passed = RULING_EMPTY;
    result = permit_all_stages(call, &stage, &passed);
    if (result < 0) {
        return result;
    }
    if ((stage.file.info.stx_mode & S_ISUID) && stage.file.info.stx_uid != geteuid()) {
        call_refuse(call, arena_printf(call->arena, "the setuid rights of %s", stage.file.real),
                    "no confined process can gain privileges", true);
    }
    struct program *caller = call_program(call);
    const struct exec_record record = {
        call_pid(call), call->auth.exec->value,   call->auth.exec->argv, &stage.file.info,
        caller,         call->auth.caller.started};
    struct program *program = ancestry_record(&shared->ancestry, &record);
    /* An approved script goes on to start its interpreter, which the same rule may match. */
    for (size_t i = 0; i < passed.ask_count; i++) {
        waiver_remember(call, &passed.asks[i], program);
    }
    call_release_names(call);
    caches_fill_for(call->plan->policy, call->plan->baseline, record.file, record.argv);
    if (stage.file.real != record.file) {
        caches_fill_for(call->plan->policy, call->plan->baseline, stage.file.real, stage.argv);
    }
    call->auth.exec->has_unseen_text = atomic_exchange(&shared->ancestry.command_started, true);
    /* A copy of the descriptor that the program was written through would make this fail with ETXTBSY. */
    if (!starts_with(record.file, "/usr/bin/") && !starts_with(record.file, "/usr/lib")) {
        locks_await_handovers(&shared->locks);
    }
    search_route_exec(call, &stage.file, program);
    ancestry_release(&shared->ancestry, program);
    return CALL_PROCEED;
}
