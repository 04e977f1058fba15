/* An epoll set holds no reference to its files, and forgets each when its last holder closes it. */
#include "supervisor/monitor/sockets/state/live_sockets.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>

#include "policy/base/file.h"

enum { MAX_LISTING = 64 << 20 };

int live_sockets_add(struct live_sockets *live, int socket, uint64_t hash) {
    pthread_mutex_lock(&live->lock);
    if (!live->started) {
        live->epoll = epoll_create1(EPOLL_CLOEXEC);
        live->started = live->epoll >= 0;
    }
    struct epoll_event event = {.events = EPOLLONESHOT, .data.u64 = hash};
    int result = live->started && epoll_ctl(live->epoll, EPOLL_CTL_ADD, socket, &event) == 0 ? 0 : -errno;
    pthread_mutex_unlock(&live->lock);
    return result;
}

static int is_listed(struct live_sockets *live, const char *text) {
    pthread_mutex_lock(&live->lock);
    int epoll = live->started ? live->epoll : -1;
    pthread_mutex_unlock(&live->lock);
    if (epoll < 0) {
        return 0;
    }
    struct arena arena = {0};
    char *listing = NULL;
    int result =
        file_read(&arena, arena_printf(&arena, "/proc/self/fdinfo/%d", epoll), MAX_LISTING, &listing, NULL);
    if (result == 0) {
        result = strstr(listing, text) != NULL;
    }
    arena_free(&arena);
    return result;
}

int live_sockets_has(struct live_sockets *live, uint64_t hash) {
    char text[32];
    snprintf(text, sizeof text, "data: %16" PRIx64 " ", hash);
    return is_listed(live, text);
}

bool live_sockets_any(struct live_sockets *live) {
    return is_listed(live, "data: ") != 0;
}
