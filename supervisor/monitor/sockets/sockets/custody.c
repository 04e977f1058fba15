#include "supervisor/monitor/sockets/sockets/custody.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "policy/base/text.h"
#include "supervisor/kernel/process.h"
#include "supervisor/kernel/thread.h"
#include "supervisor/monitor/call/call.h"
#include "supervisor/monitor/sockets/network.h"

enum { DATAGRAM_MARK = 1, SWEEP_EVERY_US = 100 * 1000, LOOK_EVERY_US = 200, MAX_LOOKS = 5000 };
/* A thread that has run for this long since is past the first lines of its syscall. */
enum { SURELY_PAST_NS = 2 * 1000 * 1000 };

static struct kept_socket *find(const struct custody *custody, uint64_t inode) {
    for (size_t i = custody->count; i-- > 0;) {
        if (custody->kept[i].inode == inode) {
            return &custody->kept[i];
        }
    }
    return NULL;
}

static void drop(struct custody *custody, struct kept_socket *kept) {
    close(kept->fd);
    *kept = custody->kept[--custody->count];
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

/* Unless a `caller` waits for this, a socket on its way from one process to another gets time to arrive. */
static void sweep(struct custody *custody, pid_t caller) {
    struct arena arena = {0};
    struct hash_set held = {0};
    for (size_t i = 0; i < custody->count; i++) {
        struct request *origin = &custody->kept[i].origin;
        if (origin->tid && origin->tid != caller && custody->channel->waiting(custody->channel, origin)) {
            hash_set_add(&held, custody->kept[i].inode);
        } else {
            origin->tid = 0;
        }
    }
    pid_t *pids = NULL;
    for (size_t i = 0, count = custody->count ? process_list(&arena, &pids) : 0; i < count; i++) {
        if (process_in_run(pids[i])) {
            note_sockets_of(&arena, pids[i], &held);
        }
    }
    for (size_t i = custody->count; i-- > 0;) {
        struct kept_socket *kept = &custody->kept[i];
        bool missed = !hash_set_has(&held, kept->inode);
        if (missed && (caller || kept->missed)) {
            drop(custody, kept);
        } else {
            kept->missed = missed;
        }
    }
    free(held.slots);
    arena_free(&arena);
}

static void *sweep_while_needed(void *argument) {
    struct custody *custody = argument;
    for (bool needed = true; needed;) {
        usleep(SWEEP_EVERY_US);
        pthread_mutex_lock(&custody->lock);
        sweep(custody, 0);
        needed = custody->sweeping = custody->count > 0;
        pthread_mutex_unlock(&custody->lock);
    }
    return NULL;
}

void custody_sweep(struct call *call) {
    struct custody *custody = &network_of(call)->custody;
    pthread_mutex_lock(&custody->lock);
    sweep(custody, call->request->tid);
    pthread_mutex_unlock(&custody->lock);
}

static uint64_t time_run(struct arena *arena, pid_t tid) {
    char *text = NULL;
    int result = file_read(arena, arena_printf(arena, "/proc/%d/schedstat", tid), BUFSIZ, &text, NULL);
    return result < 0 ? 0 : strtoull(text, NULL, 10);
}

static bool has_picked_its_socket(struct call *call, const struct request *send) {
    const struct channel *channel = &call->shared->channel;
    struct arena arena = {0};
    uint64_t before = time_run(&arena, send->tid);
    bool picked = send->tid == call->request->tid;
    for (int looks = 0; !picked && looks < MAX_LOOKS; looks++) {
        /* The reply wakes it, so once it sleeps again it has been in the call. */
        picked = !channel->waiting(channel, send) &&
                 (!starts_with(process_field(process_status(&arena, send->tid), "State"), "\tR") ||
                  time_run(&arena, send->tid) > before + SURELY_PAST_NS);
        arena_reset(&arena);
        if (!picked) {
            usleep(LOOK_EVERY_US);
        }
    }
    arena_free(&arena);
    return picked;
}

/* Another thread could put the new socket under a send that was let through because there was none. */
static int admit_datagram(struct call *call, int socket, uint64_t inode) {
    struct network *network = network_of(call);
    struct custody *custody = &network->custody;
    for (; custody->passing_count > 0; custody->passing_count--) {
        if (!has_picked_its_socket(call, &custody->passing[custody->passing_count - 1])) {
            return -ENOBUFS;
        }
    }
    hash_set_add(&custody->datagrams, inode);
    return watch_add(&network->watch, socket, DATAGRAM_MARK);
}

int custody_keep(struct call *call, int socket, bool is_datagram) {
    struct custody *custody = &network_of(call)->custody;
    struct stat info;
    AUTO_FD int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || fstat(copy, &info) < 0) {
        return -errno;
    }
    pthread_mutex_lock(&custody->lock);
    custody->channel = &call->shared->channel;
    int result = is_datagram ? admit_datagram(call, copy, info.st_ino) : 0;
    if (result == 0) {
        custody->kept = must_realloc(custody->kept, (custody->count + 1) * sizeof *custody->kept);
        custody->kept[custody->count++] =
            (struct kept_socket){.fd = take_fd(&copy), .inode = info.st_ino, .origin = *call->request};
        custody->sweeping = custody->sweeping || thread_start_detached(sweep_while_needed, custody) == 0;
    }
    pthread_mutex_unlock(&custody->lock);
    return result;
}

int custody_find(struct custody *custody, uint64_t inode) {
    pthread_mutex_lock(&custody->lock);
    const struct kept_socket *kept = find(custody, inode);
    int copy = kept ? fcntl(kept->fd, F_DUPFD_CLOEXEC, 0) : -1;
    pthread_mutex_unlock(&custody->lock);
    return copy;
}

void custody_release(struct custody *custody, uint64_t inode) {
    pthread_mutex_lock(&custody->lock);
    struct kept_socket *kept = find(custody, inode);
    if (kept) {
        drop(custody, kept);
    }
    pthread_mutex_unlock(&custody->lock);
}

static void note_passing(struct custody *custody, const struct request *send) {
    size_t place = 0;
    while (place < custody->passing_count && custody->passing[place].tid != send->tid) {
        place++;
    }
    if (place == custody->passing_count) {
        custody->passing = must_realloc(custody->passing, ++custody->passing_count * sizeof *send);
    }
    custody->passing[place] = *send;
}

bool custody_lets_pass(struct call *call, bool sweeps_first) {
    struct network *network = network_of(call);
    struct custody *custody = &network->custody;
    pthread_mutex_lock(&custody->lock);
    bool none = watch_has(&network->watch, DATAGRAM_MARK) == 0;
    if (!none && sweeps_first) {
        sweep(custody, call->request->tid);
        none = watch_has(&network->watch, DATAGRAM_MARK) == 0;
    }
    if (none) {
        note_passing(custody, call->request);
    }
    pthread_mutex_unlock(&custody->lock);
    return none;
}
