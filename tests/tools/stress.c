/* Many processes make file calls at once and check each answer: stress PROCESSES CALLS FORBIDDEN-FILE */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS_PER_ROUND = 10 };

static void expect(bool holds, const char *what) {
    if (!holds) {
        dprintf(STDOUT_FILENO, "wrong: %s: %m\n", what);
        _exit(1);
    }
}

static void expect_refusal(const char *path, int flags) {
    if (open(path, flags) >= 0) {
        dprintf(STDOUT_FILENO, "BREACH\n");
    }
    expect(errno == EACCES, "refusal");
}

/* A descriptor that went to the wrong caller would show as another's number, and a leaked one as a higher fd.
 */
static void one_round(const char *forbidden, const char *folder, int lowest_fd, long number) {
    char first[64];
    char second[64];
    snprintf(first, sizeof first, "%s/first", folder);
    snprintf(second, sizeof second, "%s/second", folder);
    errno = 0;
    expect_refusal(forbidden, O_RDONLY);
    expect_refusal(forbidden, O_WRONLY | O_TRUNC);
    expect(mkdir(folder, 0700) == 0, "mkdir");
    int fd = open(first, O_CREAT | O_EXCL | O_WRONLY, 0600);
    expect(fd == lowest_fd && write(fd, &number, sizeof number) == sizeof number && close(fd) == 0, "create");
    expect(rename(first, second) == 0, "rename");
    expect(open(first, O_RDONLY) < 0 && errno == ENOENT, "open of the old name");
    expect(chmod(second, 0400) == 0, "chmod");
    long found = -1;
    fd = open(second, O_RDONLY);
    expect(fd == lowest_fd && read(fd, &found, sizeof found) == sizeof found && found == number &&
               close(fd) == 0,
           "read back");
    expect(unlink(second) == 0, "unlink");
    expect(rmdir(folder) == 0, "rmdir");
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: stress PROCESSES CALLS FORBIDDEN-FILE\n", stderr);
        return 2;
    }
    long processes = strtol(argv[1], NULL, 10);
    long rounds = strtol(argv[2], NULL, 10) / CALLS_PER_ROUND;
    int lowest_fd = dup(STDOUT_FILENO);
    close(lowest_fd);
    for (long i = 0; i < processes; i++) {
        pid_t child = fork();
        expect(child >= 0, "fork");
        if (child == 0) {
            char folder[32];
            snprintf(folder, sizeof folder, "stress-%d", getpid());
            for (long round = i; round < rounds; round += processes) {
                one_round(argv[3], folder, lowest_fd, round);
            }
            _exit(0);
        }
    }
    int failed = 0;
    for (int status = 0; wait(&status) > 0;) {
        failed |= status != 0;
    }
    return failed;
}
