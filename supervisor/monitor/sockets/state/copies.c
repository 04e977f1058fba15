#include "supervisor/monitor/sockets/state/copies.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/kernel/process.h"
#include "supervisor/kernel/thread.h"

enum { ANY_DATAGRAM = 1 }; /* the one hash that `live_datagrams` uses */
enum { SWEEP_EVERY_US = 100 * 1000, LOOK_EVERY_US = 200, MAX_LOOKS = 5000 };

static struct kept_socket *find(const struct socket_copies *copies, uint64_t inode) {
    for (size_t i = copies->count; i-- > 0;) {
        if (copies->kept[i].inode == inode) {
            return &copies->kept[i];
        }
    }
    return NULL;
}

static void drop(struct socket_copies *copies, struct kept_socket *kept) {
    close(kept->fd);
    *kept = copies->kept[--copies->count];
}

static void note_sockets_of(struct arena *arena, pid_t pid, struct hash_set *held) {
    DIR *folder = opendir(arena_printf(arena, "/proc/%d/fd", pid));
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char link[64] = "";
        if (readlinkat(dirfd(folder), entry->d_name, link, sizeof link - 1) > 0 &&
            starts_with(link, "socket:[")) {
            hash_set_add(held, strtoull(link + strlen("socket:["), NULL, 10));
        }
    }
    closedir(folder);
}

/*
 * Closes the copies that no process of the run holds. A socket that is being sent from one process to another
 * has no holder, so it must be missed twice, unless a `caller` needs its port or name now.
 */
static void sweep(struct socket_copies *copies, pid_t caller) {
    struct arena arena = {0};
    struct hash_set held = {0};
    for (size_t i = 0; i < copies->count; i++) {
        struct request *origin = &copies->kept[i].origin;
        if (origin->tid && origin->tid != caller && copies->channel->waiting(copies->channel, origin)) {
            hash_set_add(&held, copies->kept[i].inode);
        } else {
            origin->tid = 0;
        }
    }
    pid_t *pids = NULL;
    for (size_t i = 0, count = copies->count ? process_list(&arena, &pids) : 0; i < count; i++) {
        if (process_in_run(pids[i])) {
            note_sockets_of(&arena, pids[i], &held);
        }
    }
    for (size_t i = copies->count; i-- > 0;) {
        struct kept_socket *kept = &copies->kept[i];
        bool missed = !hash_set_has(&held, kept->inode);
        if (missed && (caller || kept->missed)) {
            drop(copies, kept);
        } else {
            kept->missed = missed;
        }
    }
    free(held.slots);
    arena_free(&arena);
}

static void *sweep_while_needed(void *argument) {
    struct socket_copies *copies = argument;
    for (bool needed = true; needed;) {
        usleep(SWEEP_EVERY_US);
        pthread_mutex_lock(&copies->lock);
        sweep(copies, 0);
        needed = copies->sweeping = copies->count > 0;
        pthread_mutex_unlock(&copies->lock);
    }
    return NULL;
}

void copies_sweep(struct socket_copies *copies, const struct call *call) {
    pthread_mutex_lock(&copies->lock);
    sweep(copies, call->request->tid);
    pthread_mutex_unlock(&copies->lock);
}

/*
 * Whether the kernel is known to have looked up the descriptor of a send that was let through. Our reply
 * wakes the thread. From there to the look-up it may be preempted (R) or wait for a kernel lock (D), for any
 * length of time, but it cannot sleep interruptibly, stop or exit. So only those states are proof.
 */
static bool has_looked_up_socket(const struct channel *channel, const struct request *send) {
    if (channel->waiting(channel, send)) {
        return false;
    }
    struct process_stat info;
    if (process_stat(send->tid, &info) < 0) {
        return getpgid(send->tid) < 0 && errno == ESRCH;
    }
    return info.state && strchr("STtZX", info.state);
}

/*
 * Another thread could dup2 a new datagram socket onto the descriptor of a send that was let through because
 * the run had none. So the new socket is held back until each such send is past that point. A thread that
 * never pauses gives no proof, and then this gives up and returns false.
 */
static bool await_unjudged_sends(struct socket_copies *copies, pid_t caller) {
    for (int looks = 0; looks < MAX_LOOKS; looks++) {
        for (size_t i = copies->unjudged_count; i-- > 0;) {
            struct request *send = &copies->unjudged[i];
            if (send->tid == caller || has_looked_up_socket(copies->channel, send)) {
                *send = copies->unjudged[--copies->unjudged_count];
            }
        }
        if (copies->unjudged_count == 0) {
            return true;
        }
        usleep(LOOK_EVERY_US);
    }
    return false;
}

static int admit_datagram(struct socket_copies *copies, struct call *call, int socket, uint64_t inode) {
    if (!await_unjudged_sends(copies, call->request->tid)) {
        call_refuse(
            call, "a new datagram socket",
            "a thread that is still busy could be in a sendmsg that would use it unjudged (in Docker, "
            "--cap-add SYS_PTRACE lifts this)",
            false);
        return -ENOBUFS;
    }
    hash_set_add(&copies->datagram_inodes, inode);
    return live_sockets_add(&copies->live_datagrams, socket, ANY_DATAGRAM);
}

int copies_keep(struct socket_copies *copies, struct call *call, int socket, bool is_datagram) {
    struct stat info;
    AUTO_FD int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || fstat(copy, &info) < 0) {
        return -errno;
    }
    pthread_mutex_lock(&copies->lock);
    copies->channel = &call->shared->channel;
    int result = is_datagram ? admit_datagram(copies, call, copy, info.st_ino) : 0;
    if (result == 0) {
        copies->kept = must_realloc(copies->kept, (copies->count + 1) * sizeof *copies->kept);
        copies->kept[copies->count++] =
            (struct kept_socket){.fd = take_fd(&copy), .inode = info.st_ino, .origin = *call->request};
        copies->sweeping = copies->sweeping || thread_start_detached(sweep_while_needed, copies) == 0;
    }
    pthread_mutex_unlock(&copies->lock);
    return result;
}

int copies_find(struct socket_copies *copies, uint64_t inode) {
    pthread_mutex_lock(&copies->lock);
    const struct kept_socket *kept = find(copies, inode);
    int copy = kept ? fcntl(kept->fd, F_DUPFD_CLOEXEC, 0) : -1;
    pthread_mutex_unlock(&copies->lock);
    return copy;
}

void copies_release(struct socket_copies *copies, uint64_t inode) {
    pthread_mutex_lock(&copies->lock);
    struct kept_socket *kept = find(copies, inode);
    if (kept) {
        drop(copies, kept);
    }
    pthread_mutex_unlock(&copies->lock);
}

static void note_unjudged(struct socket_copies *copies, const struct request *send) {
    size_t place = 0;
    while (place < copies->unjudged_count && copies->unjudged[place].tid != send->tid) {
        place++;
    }
    if (place == copies->unjudged_count) {
        copies->unjudged = must_realloc(copies->unjudged, ++copies->unjudged_count * sizeof *send);
    }
    copies->unjudged[place] = *send;
}

bool copies_allow_unjudged_send(struct socket_copies *copies, const struct call *call, bool sweeps_first) {
    pthread_mutex_lock(&copies->lock);
    bool none = live_sockets_has(&copies->live_datagrams, ANY_DATAGRAM) == 0;
    if (!none && sweeps_first) {
        sweep(copies, call->request->tid);
        none = live_sockets_has(&copies->live_datagrams, ANY_DATAGRAM) == 0;
    }
    if (none) {
        note_unjudged(copies, call->request);
    }
    pthread_mutex_unlock(&copies->lock);
    return none;
}
