#include "supervisor/broker/fifos.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "supervisor/broker/resolve.h"
#include "supervisor/broker/wait.h"
#include "supervisor/kernel/handle.h"

enum { LOOK_AGAIN_US = 100 };

struct fifo_opening {
    const struct call *call;
    int handle;
    uint64_t file;
    int flags;
    pthread_t thread;
    struct fifo_opening *next;
};

static long open_end(const struct fifo_opening *opening) {
    return handle_reopen(opening->call->broker->links, opening->handle, opening->flags, 0);
}

static long wait_for_peer(void *argument) {
    struct fifo_opening *opening = argument;
    struct fifos *fifos = &opening->call->broker->fifos;
    opening->thread = pthread_self();
    pthread_mutex_lock(&fifos->lock);
    opening->next = fifos->waiting;
    fifos->waiting = opening;
    pthread_mutex_unlock(&fifos->lock);

    /* A peer that has just looked at the list cannot know that this caller died before it got there. */
    long result = call_is_waiting(opening->call) ? open_end(opening) : -EINTR;

    pthread_mutex_lock(&fifos->lock);
    struct fifo_opening **link = &fifos->waiting;
    while (*link != opening) {
        link = &(*link)->next;
    }
    *link = opening->next;
    pthread_mutex_unlock(&fifos->lock);
    return result;
}

/* One peer that still waits is enough: `own` then goes ahead by right, whoever else it wakes. */
static bool stop_deserted_peer(const struct fifo_opening *own) {
    struct fifos *fifos = &own->call->broker->fifos;
    pthread_mutex_lock(&fifos->lock);
    const struct fifo_opening *peer = fifos->waiting;
    while (peer && (peer->file != own->file || (peer->flags & O_ACCMODE) == (own->flags & O_ACCMODE))) {
        peer = peer->next;
    }
    bool stopped = peer && wait_stop_if_deserted(peer->call, peer->thread, &(int){0});
    pthread_mutex_unlock(&fifos->lock);
    return stopped;
}

long fifo_open(struct call *call, const struct target *target, int flags, bool waits) {
    struct fifo_opening opening = {
        .call = call, .handle = target->fd, .file = mark_of_file(0, &target->info), .flags = flags};
    while (stop_deserted_peer(&opening)) {
        usleep(LOOK_AGAIN_US);
    }
    broker_await_handovers(call->broker); /* a copy of an end that is gone could pass for a peer too */
    return waits ? wait_for_work(call, wait_for_peer, &opening) : open_end(&opening);
}
