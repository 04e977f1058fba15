/* An epoll set holds no reference to its files, and forgets each when its last holder closes it. */
#include "supervisor/monitor/sockets/sockets/watch.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>

#include "policy/base/file.h"

enum { MAX_LISTING = 64 << 20 };

int watch_add(struct watch *watch, int socket, uint64_t hash) {
    pthread_mutex_lock(&watch->lock);
    if (!watch->started) {
        watch->epoll = epoll_create1(EPOLL_CLOEXEC);
        watch->started = watch->epoll >= 0;
    }
    struct epoll_event event = {.events = EPOLLONESHOT, .data.u64 = hash};
    int result = watch->started && epoll_ctl(watch->epoll, EPOLL_CTL_ADD, socket, &event) == 0 ? 0 : -errno;
    pthread_mutex_unlock(&watch->lock);
    return result;
}

int watch_has(struct watch *watch, uint64_t hash) {
    pthread_mutex_lock(&watch->lock);
    int epoll = watch->started ? watch->epoll : -1;
    pthread_mutex_unlock(&watch->lock);
    if (epoll < 0) {
        return 0;
    }
    struct arena arena = {0};
    char *listing = NULL;
    int result =
        file_read(&arena, arena_printf(&arena, "/proc/self/fdinfo/%d", epoll), MAX_LISTING, &listing, NULL);
    if (result == 0) {
        result = strstr(listing, arena_printf(&arena, "data: %16" PRIx64 " ", hash)) != NULL;
    }
    arena_free(&arena);
    return result;
}
