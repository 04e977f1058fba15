#include "supervisor/monitor/call/repeats.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/hash_set.h"
#include "supervisor/monitor/call/call.h"

enum { KEEP_DESCRIPTOR_US = 200 * 1000 };

static struct turn *turn_of(const struct call *call) {
    struct repeats *repeats = call->shared->repeats;
    size_t index = (size_t)call->request->tid % COUNT(repeats->turns);
    return call->shared->channel.calls_repeat ? &repeats->turns[index] : NULL;
}

static bool is_absent(const struct turn *turn, pid_t tid) {
    const struct absence *absence = turn->absent;
    while (absence && absence->tid != tid) {
        absence = absence->next;
    }
    return absence != NULL;
}

void repeats_take_turn(struct call *call) {
    struct turn *turn = turn_of(call);
    if (!turn) {
        return;
    }
    pthread_mutex_lock(&turn->lock);
    while (is_absent(turn, call->request->tid)) {
        pool_before_wait(&call->shared->pool);
        pthread_cond_wait(&turn->returned, &turn->lock);
        pool_after_wait(&call->shared->pool);
    }
}

void repeats_leave(struct call *call, struct absence *absence) {
    struct turn *turn = turn_of(call);
    if (turn) {
        *absence = (struct absence){call->request->tid, turn->absent};
        turn->absent = absence;
        pthread_mutex_unlock(&turn->lock);
    }
}

void repeats_return(struct call *call, const struct absence *absence) {
    struct turn *turn = turn_of(call);
    if (turn) {
        pthread_mutex_lock(&turn->lock);
        struct absence **link = &turn->absent;
        while (*link != absence) {
            link = &(*link)->next;
        }
        *link = absence->next;
        pthread_cond_broadcast(&turn->returned);
    }
}

void repeats_end_turn(struct call *call) {
    struct turn *turn = turn_of(call);
    if (turn) {
        pthread_mutex_unlock(&turn->lock);
    }
}

static uint64_t hash_paths(const struct call *call) {
    return hash_text(hash_text(0, call->args.first.path), call->args.second.path);
}

static void forget(struct turn *turn) {
    if (turn->abandoned.tid) {
        close_fd(&turn->owed.fd);
        turn->abandoned.tid = 0;
    }
}

bool repeats_recognise(struct call *call) {
    struct turn *turn = turn_of(call);
    /* Only a call that is still waiting can be the repeat. An older call of the same thread, which a worker
     * gets to only now, must not take the kept outcome. */
    if (!turn || turn->abandoned.tid != call->request->tid || !call_is_waiting(call)) {
        return false;
    }
    size_t used = strlen(call->row->signature);
    bool same = turn->abandoned.number == call->request->number &&
                turn->abandoned_paths == hash_paths(call) &&
                memcmp(turn->abandoned.args, call->request->args, used * sizeof *call->request->args) == 0;
    if (same) {
        call->outcome = turn->owed;
        turn->owed.fd = -1;
    }
    forget(turn);
    return same;
}

bool repeats_keep(struct call *call) {
    struct turn *turn = turn_of(call);
    struct outcome *outcome = &call->outcome;
    if (turn && outcome->result >= 0 && (outcome->fd < 0 || outcome->changed || outcome->close_first)) {
        forget(turn);
        turn->abandoned = *call->request;
        turn->abandoned_paths = hash_paths(call);
        turn->owed = *outcome;
        outcome->fd = -1;
        return turn->owed.fd >= 0;
    }
    return false;
}

void repeats_expire(struct call *call) {
    struct turn *turn = turn_of(call);
    if (!turn) {
        return;
    }
    pool_before_wait(&call->shared->pool);
    usleep(KEEP_DESCRIPTOR_US);
    pool_after_wait(&call->shared->pool);
    pthread_mutex_lock(&turn->lock);
    if (turn->abandoned.id == call->request->id) {
        forget(turn);
    }
    pthread_mutex_unlock(&turn->lock);
}
