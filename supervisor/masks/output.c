#include "supervisor/masks/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "policy/base/environment.h"
#include "policy/base/file.h"
#include "policy/knowledge/agents.h"
#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/inherited.h"
#include "supervisor/masks/opened_files.h"
#include "supervisor/masks/relay.h"

/* A process has one standard output, and so one of these. */
static struct {
    pid_t relay; /* 0 without one */
    int control;
    bool is_ending;
    int outer_terminal; /* or -1 */
    struct termios outer_modes;
} output;

bool masked_output_is_wanted(const char *const *environment) {
    bool is_marked = environment_get(environment, MASK_VARIABLE);
    for (size_t i = 0; i < AGENT_COUNT; i++) {
        is_marked |= AGENTS[i].command_variable && environment_get(environment, AGENTS[i].command_variable);
    }
    return is_marked;
}

static bool are_same(int one, int other) {
    struct statx first;
    struct statx second;
    return handle_stat(one, "", &first) == 0 && handle_stat(other, "", &second) == 0 &&
           same_file(&first, &second);
}

/* The new terminal is like the agent's, which from now on only carries bytes. */
static int open_terminal(int ends[2]) {
    struct winsize size = {0};
    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    ends[1] = ends[0] < 0 || unlockpt(ends[0]) < 0
                  ? -1
                  : ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[1] < 0 || tcsetattr(ends[1], TCSANOW, &output.outer_modes) < 0 ||
        ioctl(ends[1], TIOCSWINSZ, &size) < 0) {
        return -1;
    }
    struct termios raw = output.outer_modes;
    cfmakeraw(&raw);
    output.outer_terminal = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

/* No signal that is meant for the command ends the relay. It ends when the last writer has. */
static pid_t start_relay(const struct relay_plan *plan) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0) {
        relay_run(plan);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

int masked_output_start(const struct policy *policy, const char *const *environment, struct error *error) {
    int out[2] = {-1, -1};
    int err[2] = {-1, -1};
    int control[2] = {-1, -1};
    output.outer_terminal = -1;
    bool is_terminal =
        tcgetattr(STDOUT_FILENO, &output.outer_modes) == 0 && are_same(STDIN_FILENO, STDOUT_FILENO);
    int opened_files = opened_files_share();
    /* With one pipe for both, the two stay in order. */
    if (opened_files < 0 || (!are_same(STDOUT_FILENO, STDERR_FILENO) && pipe2(err, O_CLOEXEC) < 0) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) < 0 ||
        (is_terminal ? open_terminal(out) : pipe2(out, O_CLOEXEC)) < 0 ||
        fcntl(out[0], F_SETFL, O_NONBLOCK) < 0 || (err[0] >= 0 && fcntl(err[0], F_SETFL, O_NONBLOCK) < 0) ||
        (output.relay = start_relay(&(struct relay_plan){
             policy, environment, {out[0], err[0]}, is_terminal, control[1], opened_files})) < 0) {
        return error_set(error, -errno, "cannot mask the command's output: %m");
    }
    if (is_terminal) {
        dup2(out[1], STDIN_FILENO);
    }
    dup2(out[1], STDOUT_FILENO);
    dup2(err[1] >= 0 ? err[1] : out[1], STDERR_FILENO);
    output.control = control[0];
    int *const spare[] = {&out[0], &out[1], &err[0], &err[1], &control[1]};
    for (size_t i = 0; i < COUNT(spare); i++) {
        close_fd(spare[i]);
    }
    return 0;
}

void masked_output_enter(void) {
    if (output.relay > 0 && output.outer_terminal >= 0 && setsid() > 0) {
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    }
}

void masked_output_finish(bool may_remain) {
    if (output.relay <= 0) {
        return;
    }
    for (int fd = STDIN_FILENO; may_remain && fd <= STDERR_FILENO; fd++) {
        inherited_silence(fd);
    }
    send(output.control, &may_remain, sizeof may_remain, MSG_NOSIGNAL);
    output.is_ending = TEMP_FAILURE_RETRY(read(output.control, &(char){0}, 1)) <= 0;
    if (output.outer_terminal >= 0) {
        tcsetattr(output.outer_terminal, TCSANOW, &output.outer_modes);
    }
}

void masked_output_collect(void) {
    if (output.is_ending) {
        waitpid(output.relay, NULL, 0);
    }
}
