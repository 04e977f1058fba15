#include "supervisor/monitor/dispatch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/filter.h"
#include "supervisor/kernel/identity.h"
#include "supervisor/monitor/call/repeats.h"
#include "supervisor/monitor/call/wait.h"
#include "supervisor/monitor/files/drafts.h"
#include "supervisor/monitor/files/handlers.h"
#include "supervisor/monitor/git/drafts.h"
#include "supervisor/monitor/processes/handlers.h"
#include "supervisor/monitor/search/route.h"
#include "supervisor/monitor/sockets/calls/handlers.h"

enum { MAX_ATTEMPTS = 100 };
/* How a handler needs the `names` lock. A rename takes it by itself, after its lock against other runs. */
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
    [OP_RENAME] = {handle_rename, NAMES_UNUSED},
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
    [OP_SEARCH] = {handle_search, NAMES_UNUSED},
    [OP_KILL] = {handle_kill, NAMES_UNUSED},
    [OP_REACH] = {handle_reach, NAMES_UNUSED},
    [OP_STAT_SOCKET] = {handle_stat_socket, NAMES_UNUSED},
    [OP_SET_UID] = {handle_set_ids, NAMES_UNUSED},
    [OP_SET_GID] = {handle_set_ids, NAMES_UNUSED},
    [OP_SET_RIGHTS] = {handle_set_ids, NAMES_UNUSED},
    [OP_SETSID] = {handle_setsid, NAMES_UNUSED},
    [OP_LOCK] = {handle_lock, NAMES_UNUSED},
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
        call_lock_names(call, names == NAMES_CHANGED);
    }
    long result = HANDLERS[call->row->operation].handle(call);
    call_release_names(call);
    return result;
}

/* A process of root's that has changed its ids must get what they allow, and no more. */
static long handle_with_callers_ids(struct call *call) {
    struct identity *ids = arena_alloc(call->arena, IDS_COUNT * sizeof *ids);
    if (identity_read(call->arena, getpid(), &ids[IDS_OWN]) < 0 ||
        identity_read(call->arena, call->request->tid, &ids[IDS_CALLERS]) < 0) {
        return -ESRCH;
    }
    /* Its /proc entries may be closed to those ids, so open what will be needed first. */
    struct operand *operands[] = {&call->args.first, &call->args.second};
    for (size_t i = 0; i < COUNT(operands); i++) {
        if (operands[i]->present) {
            call_base(call, operands[i]);
        }
    }
    call->ids = ids;
    long result = identity_assume(&ids[IDS_CALLERS]) < 0 ? -EACCES : handle(call);
    call_assume_ids(call, IDS_OWN);
    call->ids = NULL;
    return result;
}

static long attempt_until_settled(struct call *call) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        long result = call->shared->ids_differ ? handle_with_callers_ids(call) : handle(call);
        if (result != NEEDS_PROMPT && result != CALL_RETRY) {
            return result;
        }
        /* Names may change while the human thinks, so nothing that was resolved is kept. */
        call_end_attempt(call);
        int answered = result == NEEDS_PROMPT ? wait_for_answer(call) : 0;
        if (answered < 0) {
            return answered;
        }
    }
    return -EAGAIN;
}

/* This comes before the reply, so that a run that is killed has lost no record. */
static void report_call(struct call *call, long result) {
    struct authorization *auth = &call->auth;
    bool has_news = false;
    bool may_block = false; /* a refusal goes to stderr, which may be a full pipe */
    for (size_t i = 0; i < auth->notice_count; i++) {
        const struct notice *notice = &auth->notices[i];
        if (notices_is_news(call->plan->notices, notice)) {
            has_news = true;
            may_block |= notice->refused && !notice->quiet;
        }
    }
    if (may_block) {
        pool_before_wait(&call->shared->pool);
    }
    if (has_news) {
        authorize_report(auth, 0);
    }
    if (may_block) {
        pool_after_wait(&call->shared->pool);
    }
    /* A shell tries a refused command again for each entry of its PATH, and one record is enough. */
    if (auth->exec && (result == CALL_PROCEED || has_news)) {
        audit_exec(call->plan->audit, auth->exec);
    }
}

/* Returns whether the caller had left, and a descriptor is being kept in case it repeats the call. */
static bool reply(struct call *call) {
    struct shared *shared = call->shared;
    bool hands_over = call->outcome.fd >= 0;
    if (hands_over) {
        pthread_rwlock_rdlock(&shared->locks.handovers);
    }
    bool kept = !shared->channel.reply(&shared->channel, call->request, &call->outcome) && repeats_keep(call);
    close_fd(&call->outcome.fd);
    if (hands_over) {
        pthread_rwlock_unlock(&shared->locks.handovers);
    }
    return kept;
}

void dispatch(struct call *call) {
    call->row = filter_row(call->request->number, call->request->args);
    call->outcome.fd = -1;
    drafts_settle_before(call);
    repeats_take_turn(call);
    git_drafts_settle_before(call);
    long result = call->row ? call_decode(call) : -ENOSYS;
    if (result < 0 || !repeats_recognise(call)) {
        result = result < 0 ? result : attempt_until_settled(call);
        call->outcome.result = result;
        call->outcome.proceed = result == CALL_PROCEED;
        report_call(call, result);
    }
    bool kept_descriptor = reply(call);
    repeats_end_turn(call);
    call_end_attempt(call);
    caller_release(&call->auth.caller);
    if (kept_descriptor) {
        repeats_expire(call);
    }
}
