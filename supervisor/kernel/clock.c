#include "supervisor/kernel/clock.h"

#include <time.h>

static long read_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

long thread_time_ms(void) {
    return read_us(CLOCK_THREAD_CPUTIME_ID) / 1000;
}

long now_us(void) {
    return read_us(CLOCK_MONOTONIC);
}

long now_ms(void) {
    return now_us() / 1000;
}
