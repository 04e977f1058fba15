#include "supervisor/prompt/asker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "policy/base/argv.h"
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

/*
 * Has the kernel kill the caller's process group when the `lifeline` pipe is closed. Only the process that
 * started the asker keeps the pipe open, so this works however that process ends, SIGKILL included. Closing
 * one end of a pipe signals the owner of the other; both are set up, since either may be closed first.
 */
static bool die_with_pipe(const int lifeline[2]) {
    for (int end = 0; end < 2; end++) {
        if (fcntl(lifeline[end], F_SETOWN, -getpid()) < 0 || fcntl(lifeline[end], F_SETSIG, SIGKILL) < 0 ||
            fcntl(lifeline[end], F_SETFL, O_ASYNC) < 0) {
            return false;
        }
    }
    return true;
}

static void close_above_stderr(int kept) {
    for (int fd = STDERR_FILENO + 1; fd < kept; fd++) {
        close(fd);
    }
    closefrom(kept > STDERR_FILENO ? kept + 1 : STDERR_FILENO + 1);
}

static void reset_signals(void) {
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Runs in the child of a threaded process, so it only makes syscalls. Returns errno if it fails. */
static int exec_asker(const char *program, int input, int output, const int lifeline[2], int status_fd) {
    /* The copies are needed if our own stdin or stdout was closed, and one of these took its number. */
    input = fcntl(input, F_DUPFD, STDERR_FILENO + 1);
    output = fcntl(output, F_DUPFD, STDERR_FILENO + 1);
    if (setsid() < 0 || !die_with_pipe(lifeline) || dup2(input, STDIN_FILENO) < 0 ||
        dup2(output, STDOUT_FILENO) < 0) {
        return errno;
    }
    close_above_stderr(status_fd);
    reset_signals();
    execv(program, as_mutable((const char *[]){program, NULL}));
    return errno;
}

/* Returns the asker's pid, which is also its process group, or -errno. */
static pid_t start(const char *program, int input, int output, const int lifeline[2]) {
    int status[2];
    if (pipe2(status, O_CLOEXEC) < 0) {
        return -errno;
    }
    pid_t pid = fork();
    int failure = pid < 0 ? errno : 0;
    if (pid == 0) {
        failure = exec_asker(program, input, output, lifeline, status[1]);
        file_write_all(status[1], &failure, sizeof failure);
        _exit(EXIT_FAILURE);
    }
    close(status[1]);
    if (TEMP_FAILURE_RETRY(read(status[0], &failure, sizeof failure)) > 0) {
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    }
    close(status[0]);
    return failure ? -failure : pid;
}

static struct reply collect(pid_t pid, int output, const struct deadline *deadline) {
    struct text line = {0};
    int result = deadline_read_line(deadline, output, &line);
    struct reply reply =
        result < 0 ? reply_from_error(result, "the asker") : reply_from_line(text_string(&line));
    text_free(&line);
    if (result == 0) {
        struct deadline grace = deadline_within(deadline, GRACE_MS);
        deadline_wait(&grace, output, 0);
    }
    /*
     * A process that it left behind would become the supervisor's child and keep it alive. The wait may
     * fail, since the supervisor's first thread reaps every child.
     */
    kill(-pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return reply;
}

struct reply asker_ask(const char *program, const struct prompt *prompt, const struct deadline *deadline) {
    /* The prompt may have been cancelled while it waited in a queue. */
    int result = deadline_sleep(deadline, 1);
    AUTO_FD int input = result < 0 ? result : open_input(prompt);
    int ends[2];
    if (input < 0 || pipe2(ends, O_CLOEXEC) < 0) {
        return reply_from_error(input < 0 ? input : -errno, "the asker");
    }
    AUTO_FD int output = ends[0];
    int lifeline[2] = {-1, -1};
    pid_t pid = pipe2(lifeline, O_CLOEXEC) < 0 ? -errno : start(program, input, ends[1], lifeline);
    close(ends[1]);
    struct reply reply = pid < 0 ? reply_failure("cannot start the asker %s: %s", program, strerror(-pid))
                                 : collect(pid, output, deadline);
    close_fd(&lifeline[0]);
    close_fd(&lifeline[1]);
    return reply;
}
