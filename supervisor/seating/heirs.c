#include "supervisor/seating/heirs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/kernel/affinity.h"
#include "supervisor/kernel/process.h"

static pid_t read_number(int fd) {
    char digits[16] = "";
    return pread(fd, digits, sizeof digits - 1, 0) > 0 ? (pid_t)strtol(digits, NULL, 10) : 0;
}

bool heirs_open(struct heirs *heirs) {
    heirs->counter = open("/proc/sys/kernel/ns_last_pid", O_RDONLY | O_CLOEXEC);
    return heirs->counter >= 0;
}

void heirs_start(struct heirs *heirs) {
    heirs->finished = heirs->seen = read_number(heirs->counter);
}

bool heirs_may_include(const struct heirs *heirs, pid_t tid) {
    pid_t last = read_number(heirs->counter);
    return last < heirs->finished ? tid > heirs->finished || tid <= last
                                  : tid > heirs->finished && tid <= last;
}

static void unpin_between(pid_t after, pid_t last, pid_t except) {
    for (pid_t tid = after + 1; tid <= last; tid++) {
        if (tid != except && affinity_of(tid) >= 0 && process_in_run(tid)) {
            affinity_set(tid, AFFINITY_USUAL);
        }
    }
}

void heirs_unpin(struct heirs *heirs, pid_t except) {
    pid_t last = read_number(heirs->counter);
    if (last < heirs->finished) {
        AUTO_FD int limit = open("/proc/sys/kernel/pid_max", O_RDONLY | O_CLOEXEC);
        unpin_between(heirs->finished, read_number(limit), except);
        heirs->finished = 0;
    }
    unpin_between(heirs->finished, last, except);
    heirs->finished = heirs->seen;
    heirs->seen = last;
}
