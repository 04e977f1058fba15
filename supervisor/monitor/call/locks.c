#include "supervisor/monitor/call/locks.h"

void locks_init(struct locks *locks) {
    /* Readers come without a pause, so a writer would starve under the default kind. */
    *locks = (struct locks){.names = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                            .umask = PTHREAD_MUTEX_INITIALIZER,
                            .handovers = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
}

void locks_await_handovers(struct locks *locks) {
    pthread_rwlock_wrlock(&locks->handovers);
    pthread_rwlock_unlock(&locks->handovers);
}
