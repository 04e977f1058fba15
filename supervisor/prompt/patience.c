#include "supervisor/prompt/patience.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "policy/base/arena.h"

struct patience patience_within(const struct patience *patience, long ms) {
    struct patience shorter = *patience;
    long deadline = now_ms() + ms;
    if (!shorter.deadline_ms || deadline < shorter.deadline_ms) {
        shorter.deadline_ms = deadline;
    }
    return shorter;
}

int patience_wait(const struct patience *patience, int fd, short events) {
    struct pollfd fds[] = {{fd, events, 0}, {patience->gone_fd, POLLIN, 0}, {patience->leave_fd, POLLIN, 0}};
    for (;;) {
        long left = patience->deadline_ms ? patience->deadline_ms - now_ms() : INT_MAX;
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

int patience_rest(const struct patience *patience, long ms) {
    struct patience shorter = patience_within(patience, ms);
    int result = patience_wait(&shorter, -1, 0);
    return result == -ETIMEDOUT && shorter.deadline_ms != patience->deadline_ms ? 0 : result;
}

int patience_read_line(const struct patience *patience, int fd, struct text *line) {
    while (line->length <= LINE_LIMIT) {
        int result = patience_wait(patience, fd, POLLIN);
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
