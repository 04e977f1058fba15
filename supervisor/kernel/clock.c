#include "supervisor/kernel/clock.h"

#include <time.h>

long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

long now_ms(void) {
    return now_us() / 1000;
}
