#include "supervisor/broker/dispatch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/shell/script.h"
#include "supervisor/broker/wait.h"
#include "supervisor/calls/handlers.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/network/calls/handlers.h"

enum { MAX_ATTEMPTS = 100 };
enum names_use { NAMES_UNUSED, NAMES_READ, NAMES_CHANGED };

static const struct {
    long (*handle)(struct call *call);
    enum names_use names;
} HANDLERS[OP_COUNT] = {
    [OP_REFUSE] = {handle_refused, NAMES_UNUSED},
    [OP_OPEN] = {handle_open_call, NAMES_READ},
    [OP_OPENAT2] = {handle_openat2, NAMES_READ},
    [OP_MKDIR] = {handle_make, NAMES_READ},
    [OP_MKNOD] = {handle_make, NAMES_READ},
    [OP_SYMLINK] = {handle_make, NAMES_READ},
    [OP_UNLINK] = {handle_unlink, NAMES_READ},
    [OP_RENAME] = {handle_rename, NAMES_CHANGED},
    [OP_LINK] = {handle_link_call, NAMES_READ},
    [OP_TRUNCATE] = {handle_truncate, NAMES_READ},
    [OP_CHMOD] = {handle_chmod, NAMES_READ},
    [OP_CHOWN] = {handle_chown, NAMES_READ},
    [OP_UTIME] = {handle_times, NAMES_READ},
    [OP_UTIMES] = {handle_times, NAMES_READ},
    [OP_UTIMENS] = {handle_times, NAMES_READ},
    [OP_SETXATTR] = {handle_xattr, NAMES_READ},
    [OP_REMOVEXATTR] = {handle_xattr, NAMES_READ},
    [OP_SET_FLAGS] = {handle_set_flags, NAMES_READ},
    [OP_EXEC] = {handle_exec, NAMES_READ},
    [OP_KILL] = {handle_kill, NAMES_UNUSED},
    [OP_REACH] = {handle_reach, NAMES_UNUSED},
    [OP_SET_UID] = {handle_set_ids, NAMES_UNUSED},
    [OP_SET_GID] = {handle_set_ids, NAMES_UNUSED},
    [OP_SET_RIGHTS] = {handle_set_ids, NAMES_UNUSED},
    [OP_SETSID] = {handle_setsid, NAMES_UNUSED},
    [OP_LOCK] = {handle_lock, NAMES_UNUSED},
    [OP_GET_CPUS] = {handle_cpus, NAMES_UNUSED},
    [OP_SET_CPUS] = {handle_cpus, NAMES_UNUSED},
    [OP_SOCKET] = {handle_socket, NAMES_UNUSED},
    [OP_SOCKETPAIR] = {handle_socketpair, NAMES_UNUSED},
    [OP_SHARE_DESCRIPTORS] = {handle_share_descriptors, NAMES_UNUSED},
    [OP_BIND] = {handle_bind, NAMES_CHANGED},
    [OP_LISTEN] = {handle_listen, NAMES_UNUSED},
    [OP_CONNECT] = {handle_connect, NAMES_READ},
    [OP_SENDTO] = {handle_send, NAMES_READ},
    [OP_SENDMSG] = {handle_send, NAMES_READ},
    [OP_SENDMMSG] = {handle_send, NAMES_READ},
    [OP_STEER] = {handle_steer, NAMES_UNUSED},
    [OP_LOOKUP] = {handle_lookup, NAMES_UNUSED},
};

static long handle(struct call *call) {
    enum names_use names = HANDLERS[call->row->operation].names;
    if (names != NAMES_UNUSED) {
        (names == NAMES_READ ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&call->broker->names);
        call->holds_names = true;
    }
    long result = HANDLERS[call->row->operation].handle(call);
    call_release_names(call);
    return result;
}

/* A process of root's that has changed its ids must get what they allow, and no more. */
static long handle_with_callers_ids(struct call *call) {
    struct identity own;
    struct identity callers;
    if (identity_read(call->arena, getpid(), &own) < 0 ||
        identity_read(call->arena, call->request->tid, &callers) < 0) {
        return -ESRCH;
    }
    /* Its /proc entries may be closed to those ids, so open what will be needed first. */
    struct operand *operands[] = {&call->first, &call->second};
    for (size_t i = 0; i < COUNT(operands); i++) {
        if (operands[i]->present) {
            call_base(call, operands[i]);
        }
    }
    long result = identity_assume(&callers) < 0 ? -EACCES : handle(call);
    if (identity_assume(&own) < 0) {
        report("the supervisor cannot take back its own ids");
        _exit(STATUS_FAILURE);
    }
    return result;
}

/* `names` keeps out this run's other renames. Two runs could still swap a folder that the other has judged.
 */
static int exclude_other_runs(const struct places *places) {
    int fd = open(places->link_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 && file_make_dirs(places->link_dir) == 0) {
        fd = open(places->link_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    flock(fd, LOCK_EX);
    return fd;
}

static long attempt_once(struct call *call) {
    AUTO_FD int lock = call->row->operation == OP_RENAME ? exclude_other_runs(call->broker->places) : -1;
    (void)lock; /* clang 14 does not count closing it as a use */
    return call->broker->ids_differ ? handle_with_callers_ids(call) : handle(call);
}

static long attempt_until_settled(struct call *call) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        long result = attempt_once(call);
        if (result != CALL_ASK && result != CALL_RETRY) {
            return result;
        }
        /* Names may change while the human thinks, so nothing that was resolved is kept. */
        call_end_attempt(call);
        if (result == CALL_ASK && wait_for_answer(call) < 0) {
            return -EACCES;
        }
    }
    return -EAGAIN;
}

/* A refusal goes to stderr, which may be a full pipe. */
static void post(struct call *call, const struct finding *finding) {
    bool may_block = finding->refused && !finding->quiet;
    if (may_block) {
        workers_before_wait(call->broker);
    }
    notices_post(call->broker->plan.notices, call->arena, call_pid(call), finding);
    if (may_block) {
        workers_after_wait(call->broker);
    }
}

/* Comes before the reply, so that a run that is killed has lost no record. */
static void tell(struct call *call, long result) {
    struct broker *broker = call->broker;
    bool news = false;
    for (size_t i = 0; i < call->finding_count; i++) {
        if (notices_is_news(broker->plan.notices, &call->findings[i])) {
            news = true;
            post(call, &call->findings[i]);
        }
    }
    /* A shell tries a refused command again for each entry of its PATH. */
    if (call->exec && (result == CALL_PROCEED || news)) {
        audit_write(broker->plan.audit, call->exec);
        const char *text = call->runs_new_text ? shell_payload(call->exec->argv) : NULL;
        if (text) {
            audit_script(broker->plan.audit, call->exec->pid, shell_read(call->arena, text));
        }
    }
}

static void reply(struct call *call) {
    struct broker *broker = call->broker;
    bool hands_over = call->outcome.fd >= 0;
    if (hands_over) {
        pthread_rwlock_rdlock(&broker->handovers);
    }
    if (!broker->channel.reply(&broker->channel, call->request, &call->outcome)) {
        repeats_keep(call);
    }
    close_fd(&call->outcome.fd);
    if (hands_over) {
        pthread_rwlock_unlock(&broker->handovers);
    }
}

/* Only the calls that name a file come in bursts. */
static void choose_cpu(struct call *call) {
    struct seating *seating = call->broker->plan.seating;
    bool is_exec = call->row->operation == OP_EXEC;
    if (is_exec && call_pid(call) != call->request->tid) {
        seating_untether(seating, false); /* the thread is about to get another id */
    } else if (HANDLERS[call->row->operation].names != NAMES_UNUSED) {
        seating_serve(seating, &call->worker->seat, call->request->tid, is_exec);
    }
}

void dispatch(struct worker *worker, const struct request *request) {
    struct broker *broker = worker->broker;
    struct call call = {
        .broker = broker,
        .worker = worker,
        .arena = &worker->arena,
        .request = request,
        .row = filter_row(request->number, request->args),
        .outcome.fd = -1,
    };
    if (call.row) {
        choose_cpu(&call);
    }
    repeats_take_turn(&call);
    long result = call.row ? call_decode(&call) : -ENOSYS;
    if (result < 0 || !repeats_recognise(&call)) {
        result = result < 0 ? result : attempt_until_settled(&call);
        call.outcome.result = result;
        call.outcome.proceed = result == CALL_PROCEED;
        tell(&call, result);
    }
    reply(&call);
    repeats_end_turn(&call);
    call_end_attempt(&call);
    ancestry_release(&broker->ancestry, call.program);
    repeats_expire(&call);
}
