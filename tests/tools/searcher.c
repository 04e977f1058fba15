/*
 * Takes the place of ripgrep: `rg ACTION:PATH FOLDER`. With traps it only says so. Without, it says whether
 * the action worked.
 */
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Prints a file as soon as it is there, takes another name to show that, and waits for the file to go. */
static int catch_file(const char *path) {
    char text[64] = "";
    int fd = -1;
    prctl(PR_SET_NAME, "waiting", 0, 0, 0);
    while ((fd = open(path, O_RDONLY)) < 0 || read(fd, text, sizeof text - 1) <= 0) {
        close(fd);
        usleep(1000);
    }
    (void)fputs(text, stdout);
    prctl(PR_SET_NAME, "caught", 0, 0, 0);
    while (access(path, F_OK) == 0) {
        usleep(1000);
    }
    return 0;
}

static int act(const char *action, const char *path) {
    const struct open_how emptying = {.flags = O_RDONLY | O_TRUNC};
    if (strcmp(action, "read") == 0 || strcmp(action, "write") == 0) {
        return open(path, action[0] == 'r' ? O_RDONLY : O_WRONLY);
    }
    if (strcmp(action, "empty") == 0) {
        return open(path, O_RDONLY | O_TRUNC);
    }
    if (strcmp(action, "empty2") == 0) {
        return (int)syscall(SYS_openat2, AT_FDCWD, path, &emptying, sizeof emptying);
    }
    return strcmp(action, "remove") == 0   ? unlink(path)
           : strcmp(action, "chmod") == 0  ? chmod(path, 0)
           : strcmp(action, "socket") == 0 ? socket(AF_UNIX, SOCK_STREAM, 0)
           : strcmp(action, "fork") == 0   ? fork()
                                           : catch_file(path);
}

int main(int argc, char **argv) {
    char *path = argc > 1 ? strchr(argv[1], ':') : NULL;
    if (!path || getenv("LD_PRELOAD")) {
        puts("trapped");
        return 0;
    }
    *path++ = '\0';
    puts(act(argv[1], path) < 0 ? "refused" : "done");
    return 0;
}
