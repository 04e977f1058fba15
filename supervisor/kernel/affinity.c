#include "supervisor/kernel/affinity.h"

#include <pthread.h>

static cpu_set_t usual;

static void learn(void) {
    sched_getaffinity(0, sizeof usual, &usual);
}

const cpu_set_t *affinity_usual(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, learn);
    return &usual;
}

int affinity_of(pid_t tid) {
    cpu_set_t cpus;
    if (sched_getaffinity(tid, sizeof cpus, &cpus) < 0) {
        return AFFINITY_OTHER;
    }
    if (CPU_EQUAL(&cpus, affinity_usual())) {
        return AFFINITY_USUAL;
    }
    if (CPU_COUNT(&cpus) != 1) {
        return AFFINITY_OTHER;
    }
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, &cpus)) {
        cpu++;
    }
    return (int)cpu;
}

bool affinity_set(pid_t tid, int cpu) {
    cpu_set_t cpus = *affinity_usual();
    if (cpu != AFFINITY_USUAL) {
        CPU_ZERO(&cpus);
        CPU_SET((size_t)cpu, &cpus);
    }
    return sched_setaffinity(tid, sizeof cpus, &cpus) == 0;
}
