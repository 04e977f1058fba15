/* Makes each call of the direct lane with the lane's tag, as a hostile program could, and names those that
 * worked. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/protocol/protocol.h"

static void attempt(const char *name, long number, long a, long b, long c, long d) {
    if (syscall(number, a, b, c, d, 0L, LANE_TAG) >= 0) {
        puts(name);
    }
}

/* forge CLOSED READ_ONLY NEW */
int main(int argc, char **argv) {
    if (argc != 4) {
        return 2;
    }
    const struct open_how reading = {.flags = O_RDONLY};
    const struct open_how creating = {.flags = O_WRONLY | O_CREAT, .mode = S_IRUSR};
    attempt("read", SYS_openat2, AT_FDCWD, (long)argv[1], (long)&reading, sizeof reading);
    attempt("openat", SYS_openat, AT_FDCWD, (long)argv[1], O_RDONLY, 0);
    attempt("create", SYS_openat2, AT_FDCWD, (long)argv[3], (long)&creating, sizeof creating);
    long fd = open(argv[2], O_RDONLY | O_CLOEXEC);
    attempt("chmod", SYS_fchmod, fd, S_IRWXU, 0, 0);
    attempt("chown", SYS_fchown, fd, getuid(), getgid(), 0);
    attempt("times", SYS_utimensat, fd, 0, 0, 0);
    attempt("mkdir", SYS_mkdirat, AT_FDCWD, (long)"folder.env", S_IRWXU, 0);
    attempt("unlink", SYS_unlinkat, AT_FDCWD, (long)argv[2], 0, 0);
    return fd < 0;
}
