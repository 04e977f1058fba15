#include "preload/core/shim.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct shim_settings shim;

void (*shim_next(struct next *next))(void) {
    void (*function)(void) = __atomic_load_n(&next->function, __ATOMIC_RELAXED);
    if (!function) {
        function = (void (*)(void))dlsym(RTLD_NEXT, next->name);
        __atomic_store_n(&next->function, function, __ATOMIC_RELAXED);
    }
    return function;
}

long raw_syscall(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory", "cc");
    return number;
#else
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#endif
}

long cancellable_syscall(long number, long a, long b, long c, long d, long e, long f) {
    int before = 0;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &before); // NOLINT(cert-pos47-c): only for the syscall
    long result = raw_syscall(number, a, b, c, d, e, f);
    pthread_setcanceltype(before, NULL);
    return result;
}

int with_errno(long result) {
    if (result < 0) {
        errno = (int)-result;
        return -1;
    }
    return (int)result;
}

bool is_missing(int dirfd, const char *path, bool follow) {
    struct stat info;
    if (raw_syscall(SYS_newfstatat, dirfd, (long)path, (long)&info, follow ? 0 : AT_SYMLINK_NOFOLLOW, 0, 0) !=
        -ENOENT) {
        return false;
    }
    errno = ENOENT;
    return true;
}

uint64_t hold_signals(void) {
    /* libc keeps 32 and 33 for itself. */
    static const int unblocked[] = {SIGHUP, SIGINT,  SIGQUIT, SIGTERM, SIGTSTP,
                                    SIGSYS, SIGSEGV, SIGBUS,  32,      33};
    uint64_t wanted = UINT64_MAX;
    for (size_t i = 0; i < sizeof unblocked / sizeof *unblocked; i++) {
        wanted &= ~(UINT64_C(1) << (unblocked[i] - 1));
    }
    uint64_t before = 0;
    raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&wanted, (long)&before, sizeof wanted, 0, 0);
    return before;
}

void release_signals(uint64_t held) {
    int saved = errno; /* a handler may run now */
    raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&held, 0, sizeof held, 0, 0);
    errno = saved;
}
