/* The calls about a thread's CPUs. They are trapped, and no program expects a signal to fail them. */
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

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

/* Asking for its CPUs frees a tethered thread, so that the new one need not start on the same CPU. */
DECLARE_NEXT(pthread_create);
EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    raw_syscall(SYS_sched_getaffinity, 0, 0, 0, 0, 0, 0);
    return NEXT(pthread_create)(thread, attributes, run, argument);
}
