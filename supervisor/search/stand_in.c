#include "supervisor/search/stand_in.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "policy/base/argv.h"
#include "policy/base/error.h"
#include "supervisor/handover/request.h"
#include "supervisor/helpers/protocol/transport.h"
#include "supervisor/kernel/syscalls.h"

enum { STATUS_TROUBLE = 2 }; /* as searchers have it */

static int print(int file, int stream) {
    static char chunk[64 << 10];
    off_t offset = 0;
    ssize_t size = 0;
    while (file >= 0 && (size = pread(file, chunk, sizeof chunk, offset)) > 0) {
        ssize_t written = write(stream, chunk, (size_t)size);
        if (written < 0 && errno != EAGAIN && errno != EINTR) {
            return -errno;
        }
        if (written < 0) {
            poll(&(struct pollfd){.fd = stream, .events = POLLOUT}, 1, -1);
        }
        offset += written < 0 ? 0 : written;
    }
    return size < 0 ? -errno : 0;
}

static int run_again(int socket, const char *name) {
    struct arena arena = {0};
    struct handed_program program;
    int result = handover_receive_program(&arena, socket, &program);
    if (result == 0) {
        do {
            execve(program.path, as_mutable(program.argv), as_mutable(program.environment));
        } while (errno == EINTR);
        result = -errno;
    }
    arena_free(&arena);
    report("cannot start %s: %s", name, strerror(-result));
    return STATUS_FAILURE;
}

int search_stand_in_main(int argc, char **argv) {
    if (argc != 2) {
        return STATUS_FAILURE;
    }
    prctl(PR_SET_NAME, argv[1], 0, 0, 0);
    int socket = (int)TEMP_FAILURE_RETRY(prctl(SEARCH_OPTION, 0, 0, 0, 0));
    struct search_result result;
    int files[TRANSPORT_MAX_FDS];
    if (socket < 0 || transport_receive(socket, &result, sizeof result, files) != sizeof result) {
        report("the result of %s is lost", argv[1]);
        return STATUS_FAILURE;
    }
    if (result.run_again) {
        return run_again(socket, argv[1]);
    }
    if (result.outlives_reader) {
        (void)signal(SIGPIPE, SIG_IGN);
    }
    bool is_merged = files[1] < 0;
    print(is_merged ? -1 : files[0], STDERR_FILENO);
    int failure = print(files[is_merged ? 0 : 1], STDOUT_FILENO);
    if (failure < 0 && (failure != -EPIPE || !result.outlives_reader)) {
        dprintf(STDERR_FILENO, "%s: write error: %s\n", argv[1], strerror(-failure));
        return STATUS_TROUBLE;
    }
    return result.status;
}
