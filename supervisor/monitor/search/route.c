#include "supervisor/monitor/search/route.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/file.h"
#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/rules/wildcard.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/redirect.h"
#include "supervisor/kernel/thread.h"
#include "supervisor/monitor/paths/permit.h"
#include "supervisor/monitor/search/domain.h"
#include "supervisor/monitor/search/result.h"
#include "supervisor/search/stand_in.h"

/* A search that prints more is run again with traps. For `head` that is soon the quicker way. */
enum { OUTPUT_LIMIT = 64 << 20, OUTPUT_LIMIT_FOR_HEAD = 128 << 10 };

static const char CODE_LOADERS[] = "LD_AUDIT=* GCONV_PATH=* LOCPATH=* BUN_OPTIONS=* BUN_BE_BUN=*";

static struct {
    pthread_mutex_t lock;
    struct search *_Atomic first;
} searches = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void forget(struct search *search) {
    pthread_mutex_lock(&searches.lock);
    if (searches.first == search) {
        searches.first = search->next;
    }
    for (struct search *other = searches.first; other; other = other->next) {
        other->next = other->next == search ? search->next : other->next;
    }
    pthread_mutex_unlock(&searches.lock);
    for (size_t i = 0; i < search->descriptor_count; i++) {
        close(search->descriptors[i]);
    }
    close_fd(&search->claims.file);
    struct arena arena = search->arena;
    arena_free(&arena);
}

static bool has_ended(const struct search *search, int timeout_ms) {
    return TEMP_FAILURE_RETRY(
               poll(&(struct pollfd){.fd = search->caller, .events = POLLIN}, 1, timeout_ms)) != 0;
}

static void *serve(void *argument) {
    struct search *search = argument;
    search_deliver(search);
    has_ended(search, -1);
    forget(search);
    return NULL;
}

static const char *const *copy_list(struct arena *arena, const char *const *list) {
    const char **copy = NULL;
    size_t count = 0;
    for (; *list; list++) {
        ARENA_PUSH(arena, copy, count, arena_strdup(arena, *list));
    }
    ARENA_PUSH(arena, copy, count, NULL);
    return copy;
}

/* Without the shim and the loader's other settings. NULL if it would bring in any other code. */
static const char *const *searchers_environment(struct arena *arena, const char *const *environment) {
    const char **kept = NULL;
    size_t count = 0;
    for (; *environment; environment++) {
        const char *preload = environment_value(*environment, "LD_PRELOAD");
        if (wildcard_in(*environment, CODE_LOADERS) ||
            (preload && (strpbrk(preload, ": ") || !strstr(path_basename(preload), "permwrap")))) {
            return NULL;
        }
        if (!starts_with(*environment, "LD_")) {
            ARENA_PUSH(arena, kept, count, *environment);
        }
    }
    ARENA_PUSH(arena, kept, count, NULL);
    return kept;
}

/*
 * The searcher can read a file that arrives while it runs. Its output is then thrown away, but code of the
 * command's own would find other ways to tell, such as its name in ps.
 */
static bool could_be_planted(struct call *call, const struct target *file) {
    char magic[4] = "";
    AUTO_FD int fd = handle_reopen(file->fd, O_RDONLY, 0);
    if (fd < 0 || read(fd, magic, sizeof magic) != sizeof magic ||
        memcmp(magic, "\177ELF", sizeof magic) != 0 || places_are_open_at(call->plan->places, file->real)) {
        return true;
    }
    return !starts_with(file->real, "/usr/bin/") &&
           permit_weigh(call, file, ACCESS_WRITE).ruling.deciding.action == ACTION_ALLOW;
}

static bool is_null(const struct statx *info) {
    return S_ISCHR(info->stx_mode) && makedev(info->stx_rdev_major, info->stx_rdev_minor) == makedev(1, 3);
}

static const char *stream_name(struct call *call, int fd) {
    return arena_printf(call->arena, "/proc/%d/fd/%d", call->request->tid, fd);
}

/* A searcher prints otherwise to a terminal, and takes care not to search its own output. */
static bool can_hold_streams(struct search *search, struct call *call, struct statx streams[3]) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (handle_stat_followed(stream_name(call, fd), &streams[fd]) < 0) {
            return false;
        }
    }
    const struct statx *output = &streams[STDOUT_FILENO];
    if (S_ISREG(output->stx_mode)) {
        AUTO_FD int file = handle_open(AT_FDCWD, stream_name(call, STDOUT_FILENO), 0, 0);
        char *name = NULL;
        if (file < 0 || handle_read_link(file, call->arena, &name) < 0 ||
            path_below(name, call->plan->places->project)) {
            return false;
        }
    }
    bool reads_input = search->request.searcher->searches_input && search->request.operand_count == 0 &&
                       !S_ISCHR(streams[STDIN_FILENO].stx_mode);
    return !reads_input && (!S_ISCHR(output->stx_mode) || is_null(output));
}

static bool open_streams(struct search *search, const struct statx streams[3]) {
    bool is_dropped = is_null(&streams[STDOUT_FILENO]);
    int null = search_own(search, open("/dev/null", O_RDWR | O_CLOEXEC));
    search->errors = search_own(search, memfd_create("errors", MFD_CLOEXEC));
    search->output = !is_dropped && same_file(&streams[STDOUT_FILENO], &streams[STDERR_FILENO])
                         ? search->errors
                         : search_own(search, memfd_create("output", MFD_CLOEXEC));
    search->child.streams[STDIN_FILENO] = null;
    search->child.streams[STDOUT_FILENO] = is_dropped ? null : search->output;
    search->child.streams[STDERR_FILENO] = search->errors;
    /* Threads that write at once would otherwise overwrite each other. */
    return null >= 0 && fcntl(search->errors, F_SETFL, O_APPEND) == 0 &&
           fcntl(search->output, F_SETFL, O_APPEND) == 0 &&
           socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, search->sockets) == 0 &&
           search_own(search, search->sockets[0]) >= 0 && search_own(search, search->sockets[1]) >= 0;
}

static bool read_request(struct search *search, const struct call *call, const struct searcher *searcher) {
    struct handed_program *program = &search->program;
    uint64_t address = call->request->args[call->request->number == SYS_execveat ? 3 : 2];
    return process_read_strings(&search->arena, call->request->tid, address, &program->environment) == 0 &&
           searcher_read(&search->arena, searcher, program->argv, program->environment, &search->request) &&
           search_may_pay(&search->request);
}

/* `call` has the search's arena. */
static bool prepare(struct search *search, struct call *call, const struct target *file) {
    struct arena *arena = &search->arena;
    struct handed_program *program = &search->program;
    struct search_child *child = &search->child;
    pid_t tid = call->request->tid;
    struct statx streams[3];
    char *cwd = NULL;
    if (!(child->environment = searchers_environment(arena, program->environment)) ||
        !can_hold_streams(search, call, streams) || could_be_planted(call, file) ||
        (child->folder = search_own(search, process_open_base(tid, AT_FDCWD))) < 0 ||
        handle_read_link(child->folder, arena, &cwd) < 0 || cwd[0] != '/' ||
        (child->program = search_own(search, fcntl(file->fd, F_DUPFD_CLOEXEC, 0))) < 0) {
        return false;
    }
    child->argv = program->argv;
    child->output_limit = strstr(call->plan->typed, "head") ? OUTPUT_LIMIT_FOR_HEAD : OUTPUT_LIMIT;
    if (!search_plan_domain(search, call, cwd)) {
        return false;
    }
    search->caller = search_own(search, (int)syscall(SYS_pidfd_open, child->caller, 0));
    return search->caller >= 0 && open_streams(search, streams) && call_is_waiting(call);
}

/* A caller that a debugger traces cannot be redirected, and just goes on. */
static void start(struct search *search, struct call *call) {
    const struct request *request = call->request;
    const struct channel *channel = &call->shared->channel;
    if (redirect_begin(request->tid) < 0) {
        forget(search);
        return;
    }
    audit_exec(call->plan->audit, call->auth.exec);
    call->auth.exec = NULL;
    const char *const argv[] = {SEARCH_STAND_IN_NAME,
                                arena_strdup(call->arena, path_basename(search->program.argv[0]))};
    pthread_mutex_lock(&searches.lock);
    search->next = searches.first;
    searches.first = search;
    pthread_mutex_unlock(&searches.lock);
    /* Without a thread the exec fails, as a fork would. */
    bool is_served = thread_start_detached(serve, search) == 0;
    if (!is_served) {
        forget(search);
    }
    channel->reply(channel, request,
                   &(struct outcome){.result = is_served ? -ERESTARTNOINTR : -EAGAIN, .fd = -1});
    redirect_finish(request->tid, is_served ? request->number : -1, request->args,
                    call->plan->places->program, argv);
}

void search_route_exec(struct call *call, const struct target *file, struct program *program) {
    const struct run_plan *plan = call->plan;
    const struct searcher *searcher = searcher_identify(file->real, program->lineage.argv);
    if (!searcher || !plan->takes_shortcuts || plan->agent || (plan->variant & RUN_PRELOAD) ||
        call->shared->ids_differ || !same_text(file->real, program->lineage.file) ||
        call->request->tid != call_pid(call)) {
        return;
    }
    struct arena arena = {0};
    struct search *search = arena_alloc(&arena, sizeof *search);
    *search =
        (struct search){.arena = arena, .plan = plan, .claims.file = -1, .child.caller = call_pid(call)};
    search->program.path = arena_strdup(&search->arena, file->real);
    search->program.argv = copy_list(&search->arena, program->lineage.argv);
    if (!read_request(search, call, searcher)) {
        forget(search);
        return;
    }
    struct call as_searcher = *call;
    as_searcher.arena = &search->arena;
    as_searcher.auth = authorization_for(plan, &call->shared->ancestry, &search->arena, call->request->tid);
    as_searcher.auth.caller.program = program;
    as_searcher.auth.caller.program_sought = true;
    pool_before_wait(&call->shared->pool);
    bool is_ready = prepare(search, &as_searcher, file);
    pool_after_wait(&call->shared->pool);
    if (is_ready) {
        start(search, call);
    } else {
        forget(search);
    }
}

/* With the lock held. The newest comes first. */
static struct search *search_of(struct call *call) {
    struct search *search = searches.first;
    while (search && (search->child.caller != call->request->tid || has_ended(search, 0))) {
        search = search->next;
    }
    return search;
}

static bool same_list(const char *const *one, const char *const *other) {
    for (; *one && same_text(*one, *other); one++, other++) {
    }
    return !*one && !*other;
}

bool search_route_expects(struct call *call, const struct target *file, const char *const *argv) {
    if (!searches.first) {
        return false;
    }
    pthread_mutex_lock(&searches.lock);
    struct search *search = search_of(call);
    bool is_expected = false;
    if (search && search->stage == SEARCH_REDIRECTED) {
        is_expected =
            same_text(file->real, call->plan->places->program) && same_text(argv[0], SEARCH_STAND_IN_NAME);
    } else if (search && search->stage == SEARCH_STOOD_IN) {
        is_expected = same_text(file->real, search->program.path) && same_list(argv, search->program.argv);
        search->stage = SEARCH_OVER;
    }
    pthread_mutex_unlock(&searches.lock);
    return is_expected;
}

long handle_search(struct call *call) {
    pthread_mutex_lock(&searches.lock);
    struct search *search = search_of(call);
    long result = -EINVAL;
    if (search && search->stage != SEARCH_OVER) {
        search->stage = SEARCH_STOOD_IN;
        result = channel_seccomp_install(&call->shared->channel, call->request, search->sockets[1], true);
    }
    pthread_mutex_unlock(&searches.lock);
    return result;
}
