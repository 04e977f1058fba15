#include "supervisor/prompt/deadline.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/arena.h"

struct deadline deadline_within(const struct deadline *deadline, long ms) {
    struct deadline shorter = *deadline;
    long end = now_ms() + ms;
    if (!shorter.at_ms || end < shorter.at_ms) {
        shorter.at_ms = end;
    }
    return shorter;
}

int deadline_wait(const struct deadline *deadline, int fd, short events) {
    struct pollfd fds[] = {
        {fd, events, 0}, {deadline->gone_fd, POLLIN, 0}, {deadline->shutdown_fd, POLLIN, 0}};
    for (;;) {
        long left = deadline->at_ms ? deadline->at_ms - now_ms() : INT_MAX;
        if (left <= 0) {
            return -ETIMEDOUT;
        }
        if (poll(fds, COUNT(fds), left < INT_MAX ? (int)left : INT_MAX) < 0 && errno != EINTR) {
            return -errno;
        }
        if (fds[1].revents || fds[2].revents) {
            return -ECANCELED;
        }
        if (fds[0].revents) {
            return 0;
        }
    }
}

int deadline_sleep(const struct deadline *deadline, long ms) {
    struct deadline shorter = deadline_within(deadline, ms);
    int result = deadline_wait(&shorter, -1, 0);
    return result == -ETIMEDOUT && shorter.at_ms != deadline->at_ms ? 0 : result;
}

int deadline_read_line(const struct deadline *deadline, int fd, struct text *line) {
    while (line->length <= LINE_LIMIT) {
        int result = deadline_wait(deadline, fd, POLLIN);
        if (result < 0) {
            return result;
        }
        char chunk[8192];
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (size <= 0) {
            return size == 0 && line->length ? 0 : -ENODATA;
        }
        const char *end = memchr(chunk, '\n', (size_t)size);
        text_add_bytes(line, chunk, (size_t)(end ? end - chunk : size));
        if (end) {
            return 0;
        }
    }
    return -EMSGSIZE;
}
