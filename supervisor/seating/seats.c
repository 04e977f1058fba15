#include "supervisor/seating/seats.h"

static int cpu_of(const struct seats *seats, const struct seat *seat) {
    return seat->cpu >= 0 && seats->workers[seat->cpu] == seat->worker ? seat->cpu : AFFINITY_USUAL;
}

void seats_take(struct seats *seats, struct seat *seat, int cpu) {
    int old = cpu_of(seats, seat);
    seat->cpu = cpu;
    if (cpu == old) {
        return;
    }
    if (old >= 0) {
        seats->workers[old] = 0;
    }
    if (cpu >= 0) {
        seats_vacate(seats, cpu);
        seats->workers[cpu] = seat->worker;
    }
    affinity_set(0, cpu);
}

int seats_choose(const struct seats *seats, const struct seat *seat) {
    if (cpu_of(seats, seat) >= 0) {
        return seat->cpu;
    }
    for (size_t step = 0, here = (size_t)sched_getcpu(); step < CPU_SETSIZE; step++) {
        size_t cpu = (here + step) % CPU_SETSIZE;
        if (CPU_ISSET(cpu, affinity_usual()) && !seats->workers[cpu]) {
            return (int)cpu;
        }
    }
    return AFFINITY_USUAL;
}

void seats_vacate(struct seats *seats, int cpu) {
    if (seats->workers[cpu]) {
        affinity_set(seats->workers[cpu], AFFINITY_USUAL);
        seats->workers[cpu] = 0;
    }
}
