/* Preloaded into one program, to which every folder then seems to have the casefold flag. */
#include <linux/fs.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void start(void) {
    unsetenv("LD_PRELOAD");
}

int ioctl(int fd, unsigned long request, ...) {
    va_list list;
    va_start(list, request);
    int *argument = va_arg(list, int *);
    va_end(list);
    if (request == FS_IOC_GETFLAGS) {
        *argument = FS_CASEFOLD_FL;
        return 0;
    }
    return (int)syscall(SYS_ioctl, fd, request, argument);
}
