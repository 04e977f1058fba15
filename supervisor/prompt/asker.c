#include "supervisor/prompt/asker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/prompt/describe.h"

/* How long an asker that has answered may take to finish. */
enum { GRACE_MS = 300 };

/* A file in memory: an asker that never reads can then neither block us nor raise SIGPIPE. */
static int open_input(const struct prompt *prompt) {
    AUTO_FD int fd = memfd_create("permwrap-prompt", MFD_CLOEXEC);
    if (fd < 0) {
        return -errno;
    }
    cJSON *json = prompt_to_described_json(prompt);
    int result = json_write_line(fd, json);
    cJSON_Delete(json);
    return result < 0 ? result : lseek(fd, 0, SEEK_SET) < 0 ? -errno : take_fd(&fd);
}

static int start(const char *program, int input, int output, pid_t *ret_pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    struct text name = {0};
    text_add(&name, program);
    int result = -posix_spawn(ret_pid, program, &actions, &attributes, (char *[]){name.data, NULL}, environ);
    text_free(&name);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

static struct reply collect(pid_t pid, int output, const struct patience *patience) {
    struct text line = {0};
    int result = patience_read_line(patience, output, &line);
    struct reply reply =
        result < 0 ? reply_from_error(result, "the asker") : reply_from_line(text_string(&line));
    text_free(&line);
    if (result == 0) {
        struct patience grace = patience_within(patience, GRACE_MS);
        patience_wait(&grace, output, 0);
    }
    /* Whatever it left behind would keep the supervisor alive. Another thread may reap it first. */
    kill(-pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return reply;
}

struct reply asker_ask(const char *program, const struct prompt *prompt, const struct patience *patience) {
    AUTO_FD int input = open_input(prompt);
    int ends[2];
    if (input < 0 || pipe2(ends, O_CLOEXEC) < 0) {
        return reply_from_error(input < 0 ? input : -errno, "the asker");
    }
    AUTO_FD int output = ends[0];
    pid_t pid = 0;
    int result = start(program, input, ends[1], &pid);
    close(ends[1]);
    if (result < 0) {
        return reply_failure("cannot start the asker %s: %s", program, strerror(-result));
    }
    return collect(pid, output, patience);
}
