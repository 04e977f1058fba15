#include "supervisor/broker/broker.h"

#include <fcntl.h>

#include "supervisor/kernel/handle.h"
#include "supervisor/kernel/syscalls.h"

int broker_init(struct broker *broker, const struct run_plan *plan) {
    broker->plan = *plan;
    broker->places = policy_places(plan->policy);
    /* Without a listener, nothing reports a change of ids. */
    broker->ids_differ = (plan->variant & RUN_PRELOAD) && (plan->variant & RUN_PRIVILEGED);
    broker->names = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    broker->handovers = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    broker->links = handle_open(AT_FDCWD, "/proc/self/fd", 0, 0);
    return broker->links < 0 ? broker->links : 0;
}

void broker_await_handovers(struct broker *broker) {
    pthread_rwlock_wrlock(&broker->handovers);
    pthread_rwlock_unlock(&broker->handovers);
}
