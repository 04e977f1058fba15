/* Preloaded into permwrap: nothing new can be made below /tmp. FULL_TMP_ERRNO says how that fails. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static bool is_refused(const char *path) {
    const char *number = getenv("FULL_TMP_ERRNO");
    if (!number || strncmp(path, "/tmp/", strlen("/tmp/")) != 0 || access(path, F_OK) == 0) {
        return false;
    }
    errno = (int)strtol(number, NULL, 10);
    return true;
}

int mkdir(const char *path, mode_t mode) {
    return is_refused(path) ? -1 : (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int symlink(const char *target, const char *path) {
    return is_refused(path) ? -1 : (int)syscall(SYS_symlinkat, target, AT_FDCWD, path);
}

int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t length) {
    const struct sockaddr_un *local = address.__sockaddr_un__;
    bool refused = local->sun_family == AF_UNIX && is_refused(local->sun_path);
    return refused ? -1 : (int)syscall(SYS_bind, fd, local, length);
}
