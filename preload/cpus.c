/* The calls about a thread's CPUs. They are trapped, and no program expects a signal to fail them. */
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/shim.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own
#define REPEATED(name, parameters, arguments)                                                                \
    DECLARE_NEXT(name);                                                                                      \
    EXPORT int name parameters {                                                                             \
        int result = 0;                                                                                      \
        do {                                                                                                 \
            result = NEXT(name) arguments;                                                                   \
        } while ((result < 0 ? errno : result) == EINTR);                                                    \
        return result;                                                                                       \
    }

REPEATED(sched_getaffinity, (pid_t pid, size_t size, cpu_set_t *cpus), (pid, size, cpus))
REPEATED(sched_setaffinity, (pid_t pid, size_t size, const cpu_set_t *cpus), (pid, size, cpus))
REPEATED(pthread_getaffinity_np, (pthread_t thread, size_t size, cpu_set_t *cpus), (thread, size, cpus))
REPEATED(pthread_setaffinity_np, (pthread_t thread, size_t size, const cpu_set_t *cpus), (thread, size, cpus))
REPEATED(pthread_getattr_np, (pthread_t thread, pthread_attr_t *attributes), (thread, attributes))
// NOLINTEND(bugprone-macro-parentheses)

/* Asking for its CPUs frees a tethered thread, so that what it starts need not begin on the same CPU. */
static void leave_tether(void) {
    raw_syscall(SYS_sched_getaffinity, 0, 0, 0, 0, 0, 0);
}

DECLARE_NEXT(pthread_create);
EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    leave_tether();
    return NEXT(pthread_create)(thread, attributes, run, argument);
}

/* A shell is tethered while it loads, and seldom after that. */
DECLARE_NEXT(fork);
EXPORT pid_t fork(void) {
    static bool has_forked;
    if (!__atomic_exchange_n(&has_forked, true, __ATOMIC_RELAXED)) {
        leave_tether();
    }
    return NEXT(fork)();
}
