#include "supervisor/broker/repeats.h"

#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/broker/call.h"

enum { KEEP_DESCRIPTOR_US = 200 * 1000 };

static struct turn *turn_of(const struct call *call) {
    struct broker *broker = call->broker;
    return broker->channel.calls_repeat ? &broker->turns[(size_t)call->request->tid % COUNT(broker->turns)]
                                        : NULL;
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
        workers_before_wait(call->broker);
        pthread_cond_wait(&turn->returned, &turn->lock);
        workers_after_wait(call->broker);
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

static uint64_t mark_of_paths(const struct call *call) {
    return mark_of_text(mark_of_text(0, call->first.path), call->second.path);
}

static void forget(struct turn *turn) {
    if (turn->abandoned.tid) {
        close_fd(&turn->owed.fd);
        turn->abandoned.tid = 0;
    }
}

bool repeats_recognise(struct call *call) {
    struct turn *turn = turn_of(call);
    /* A worker may only now get to an older call of the thread, which must not pass for its next one. */
    if (!turn || turn->abandoned.tid != call->request->tid || !call_is_waiting(call)) {
        return false;
    }
    size_t used = strlen(call->row->signature);
    bool same = turn->abandoned.number == call->request->number &&
                turn->abandoned_paths == mark_of_paths(call) &&
                memcmp(turn->abandoned.args, call->request->args, used * sizeof *call->request->args) == 0;
    if (same) {
        call->outcome = turn->owed;
        turn->owed.fd = -1;
    }
    forget(turn);
    return same;
}

void repeats_keep(struct call *call) {
    struct turn *turn = turn_of(call);
    struct outcome *outcome = &call->outcome;
    if (turn && outcome->result >= 0 && (outcome->fd < 0 || outcome->changed || outcome->close_first)) {
        forget(turn);
        turn->abandoned = *call->request;
        turn->abandoned_paths = mark_of_paths(call);
        turn->owed = *outcome;
        call->left_descriptor = outcome->fd >= 0;
        outcome->fd = -1;
    }
}

void repeats_expire(struct call *call) {
    struct turn *turn = turn_of(call);
    if (!turn || !call->left_descriptor) {
        return;
    }
    workers_before_wait(call->broker);
    usleep(KEEP_DESCRIPTOR_US);
    workers_after_wait(call->broker);
    pthread_mutex_lock(&turn->lock);
    if (turn->abandoned.id == call->request->id) {
        forget(turn);
    }
    pthread_mutex_unlock(&turn->lock);
}
