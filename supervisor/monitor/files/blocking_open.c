#include "supervisor/monitor/files/blocking_open.h"

#include <fcntl.h>
#include <linux/major.h>
#include <linux/openat2.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/monitor/call/wait.h"

enum { LOOK_AGAIN_US = 100 };

struct blocking_open {
    const struct call *call;
    const struct target *target;
    int flags;
    bool by_name; /* the handle has been closed */
    pthread_t thread;
    struct blocking_open *next;
};

void blocking_open_expect_leases(struct call *call) {
    call->shared->blocking_opens->has_leases = true;
}

static bool may_block(const struct blocking_open *opening) {
    const struct statx *info = &opening->target->info;
    unsigned major = info->stx_rdev_major;
    if ((opening->flags & O_NONBLOCK) || opening->target->real[0] != '/') {
        return false;
    }
    if (S_ISCHR(info->stx_mode)) { /* a serial line waits for its carrier */
        return major != MEM_MAJOR && major != TTYAUX_MAJOR && major != UNIX98_PTY_SLAVE_MAJOR;
    }
    return S_ISFIFO(info->stx_mode) ||
           (S_ISREG(info->stx_mode) && opening->call->shared->blocking_opens->has_leases);
}

/* Whatever has taken the FIFO's name meanwhile is neither emptied nor handed over. */
static long open_by_name(const struct blocking_open *opening) {
    int kept = O_ACCMODE | O_APPEND | O_NOATIME;
    AUTO_FD int fd = open_limited(AT_FDCWD, opening->target->real, (opening->flags & kept) | O_NOCTTY,
                                  RESOLVE_NO_SYMLINKS);
    struct statx info;
    if (fd < 0) {
        return fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP ? CALL_RETRY : fd;
    }
    return handle_stat(fd, "", &info) == 0 && same_file(&info, &opening->target->info) ? take_fd(&fd)
                                                                                       : CALL_RETRY;
}

static long open_now(const struct blocking_open *opening) {
    return opening->by_name ? open_by_name(opening) : handle_reopen(opening->target->fd, opening->flags, 0);
}

/* Runs on a thread of its own, and is listed for as long as it waits. */
static long open_and_wait(void *argument) {
    struct blocking_open *opening = argument;
    struct blocking_opens *opens = opening->call->shared->blocking_opens;
    opening->thread = pthread_self();
    pthread_mutex_lock(&opens->lock);
    opening->next = opens->waiting;
    opens->waiting = opening;
    pthread_mutex_unlock(&opens->lock);
    /* A peer that has just looked at the list cannot know that this caller died before it got there. */
    long result = call_is_waiting(opening->call) ? open_now(opening) : -EINTR;
    pthread_mutex_lock(&opens->lock);
    struct blocking_open **link = &opens->waiting;
    while (*link != opening) {
        link = &(*link)->next;
    }
    *link = opening->next;
    pthread_mutex_unlock(&opens->lock);
    return result;
}

enum peer { PEER_NONE, PEER_WAITING, PEER_STOPPED };

/*
 * Looks at the first open that waits at the FIFO's other end, and stops it if its caller has left. If a live
 * caller is waiting there, our open may proceed, whichever other opens it wakes too.
 */
static enum peer look_for_peer(const struct blocking_open *own) {
    struct blocking_opens *opens = own->call->shared->blocking_opens;
    pthread_mutex_lock(&opens->lock);
    const struct blocking_open *peer = opens->waiting;
    while (peer && (!same_file(&peer->target->info, &own->target->info) ||
                    (peer->flags & O_ACCMODE) == (own->flags & O_ACCMODE))) {
        peer = peer->next;
    }
    bool stopped = peer && wait_stop_if_deserted(peer->call, peer->thread, &(int){0});
    pthread_mutex_unlock(&opens->lock);
    return stopped ? PEER_STOPPED : peer ? PEER_WAITING : PEER_NONE;
}

/* A script may leave hundreds of opens waiting. One that can go by name costs one descriptor and not three.
 */
static bool drop_handles(struct call *call, const struct blocking_open *opening) {
    const struct target *target = opening->target;
    struct statx named;
    bool can = !(opening->flags & (O_DIRECT | O_SYNC)) && handle_stat(AT_FDCWD, target->real, &named) == 0 &&
               same_file(&named, &target->info);
    if (can) {
        call_end_attempt(call);
    }
    return can;
}

/* An open that its caller has left must never pass for a peer: it could swallow what a writer sends. */
static long open_fifo(struct call *call, struct blocking_open *opening) {
    enum peer peer = PEER_NONE;
    while ((peer = look_for_peer(opening)) == PEER_STOPPED) {
        usleep(LOOK_AGAIN_US);
    }
    locks_await_handovers(&call->shared->locks); /* nor may our copy of an end that a caller has closed */
    if (!may_block(opening)) {
        return open_now(opening);
    }
    if (peer == PEER_WAITING || (opening->flags & O_ACCMODE) == O_RDWR) {
        return wait_to_end_another(call, open_and_wait, opening);
    }
    opening->by_name = drop_handles(call, opening);
    return wait_for_work(call, open_and_wait, opening);
}

long blocking_open(struct call *call, const struct target *target, int flags) {
    struct blocking_open opening = {.call = call, .target = target, .flags = flags};
    if (S_ISFIFO(target->info.stx_mode)) {
        return open_fifo(call, &opening);
    }
    return may_block(&opening) ? wait_for_work(call, open_and_wait, &opening) : open_now(&opening);
}
