#include "supervisor/monitor/processes/hand_over.h"

#include <fcntl.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/text.h"
#include "policy/knowledge/profiles/installation.h"
#include "supervisor/handover/request.h"
#include "supervisor/kernel/redirect.h"

/* The agent's run has its own proxy, TMPDIR and so on. A name alone asks for the new run's value instead. */
static const char *const *mark_unchanged(struct call *call, const char *const *environment) {
    const char **marked = NULL;
    size_t count = 0;
    for (; *environment; environment++) {
        const char *value = strchr(*environment, '=');
        if (value) {
            const char *name = arena_strndup(call->arena, *environment, (size_t)(value - *environment));
            bool is_same = same_text(environment_get(call->plan->agent->environment, name), value + 1);
            ARENA_PUSH(call->arena, marked, count, is_same ? name : *environment);
        }
    }
    ARENA_PUSH(call->arena, marked, count, NULL);
    return marked;
}

/* A script sees the name that it was started by, so that is kept unless it means something else out there. */
static const char *path_for_session(struct call *call, const struct target *file) {
    const struct operand *given = &call->args.first;
    if (!given->path[0] || (given->dirfd != AT_FDCWD && given->path[0] != '/') ||
        starts_with(given->path, "/proc/") || starts_with(given->path, "/dev/")) {
        return file->real;
    }
    return strchr(given->path, '/') ? given->path : arena_printf(call->arena, "./%s", given->path);
}

static int become_stand_in(struct call *call, struct handover_sockets sockets) {
    const struct channel *channel = &call->shared->channel;
    const struct request *request = call->request;
    int control = channel_seccomp_install(channel, request, call_own(call, sockets.control), false);
    int setup = channel_seccomp_install(channel, request, call_own(call, sockets.setup), false);
    int result = control < 0 ? control : setup < 0 ? setup : redirect_begin(request->tid);
    if (result < 0) {
        return result;
    }
    channel->reply(channel, request, &(struct outcome){.result = -ERESTARTNOINTR, .fd = -1});
    const char *const argv[] = {STAND_IN_NAME, arena_printf(call->arena, "%d %d", control, setup)};
    result = redirect_finish(request->tid, request->number, request->args, call->plan->places->program, argv);
    return result == -EAGAIN ? 0 : result;
}

static long hand_over(struct call *call, const struct target *file, const struct handed_program *program) {
    const char *what = arena_printf(call->arena, "running %s", file->real);
    if (call->shared->ids_differ && (uid_t)setfsuid((uid_t)-1) != getuid()) {
        call_refuse(call, what, "the agent has become another user; start permwrap as that user", false);
        return -EACCES;
    }
    call_release_names(call);
    locks_await_handovers(&call->shared->locks);
    struct handover_sockets sockets;
    int folder = call_own(call, process_open_base(call->request->tid, AT_FDCWD));
    int result = folder < 0
                     ? folder
                     : handover_send(call->plan->agent->session, call_pid(call), program, folder, &sockets);
    result = result < 0 ? result : become_stand_in(call, sockets);
    if (result < 0 && result != -ESRCH && result != -ENOENT) {
        call_refuse(call, what,
                    arena_printf(call->arena, "it cannot be handed to the session (%s)%s", strerror(-result),
                                 result == -EPERM ? ", which takes ptrace and so no debugger" : ""),
                    false);
    }
    return -EACCES; /* after a success the call has had its answer, and the kernel drops this one */
}

/* A launcher that replaces itself with the agent has the same pid. */
static bool is_first_process(struct call *call) {
    struct agent_link *agent = call->plan->agent;
    if (!call->shared->ancestry.command_started) {
        agent->first_process = call_pid(call);
    }
    return call_pid(call) == agent->first_process;
}

long hand_over_exec(struct call *call, const struct target *file, const char *const *argv) {
    const char *const *environment = NULL;
    uint64_t address = call->request->args[call->request->number == SYS_execveat ? 3 : 2];
    int result = process_read_strings(call->arena, call->request->tid, address, &environment);
    if (result < 0) {
        return result;
    }
    if (same_text(argv[0], STAND_IN_NAME) && same_text(file->real, call->plan->places->program) &&
        !environment[0]) {
        return CALL_PROCEED;
    }
    const struct agent_exec exec = {file->real, argv, environment, is_first_process(call)};
    if (installation_runs_agent(call->plan->agent->installation, call->arena, &exec)) {
        return 0;
    }
    const struct profile *profile = call->plan->agent->installation->profile;
    if (profile && profile->absent && word_in(path_basename(file->real), profile->absent)) {
        return -ENOENT;
    }
    const struct handed_program program = {path_for_session(call, file), argv,
                                           mark_unchanged(call, environment)};
    return hand_over(call, file, &program);
}
