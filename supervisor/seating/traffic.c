#include "supervisor/seating/traffic.h"

#include <string.h>

/* A thread that comes back after another's call adds evidence, and any other call takes one away. */
enum { PER_RETURN = 32, CROWDED_FROM = 3 * PER_RETURN, MAX_EVIDENCE = 16 * PER_RETURN };
enum { SCALE = 64, SMOOTHING = 8 };

static void note_return(struct traffic *traffic, int others) {
    traffic->evidence += traffic->evidence < MAX_EVIDENCE ? PER_RETURN : 0;
    traffic->distance += (others * SCALE - traffic->distance) / SMOOTHING;
}

void traffic_note(struct traffic *traffic, pid_t tid) {
    size_t place = 0;
    while (place < TRAFFIC_MAX_CALLERS - 1 && traffic->recent[place] != tid) {
        place++;
    }
    if (place > 0 && traffic->recent[place] == tid) {
        note_return(traffic, (int)place);
    } else if (traffic->evidence > 0) {
        traffic->evidence--;
    }
    memmove(traffic->recent + 1, traffic->recent, place * sizeof tid);
    traffic->recent[0] = tid;
    traffic->crowded = traffic->evidence >= (traffic->crowded ? 1 : CROWDED_FROM);
}

int traffic_callers(const struct traffic *traffic) {
    /* Of N threads that call in no particular order, N/2 others come between two calls of one. */
    int estimate = (2 * traffic->distance + SCALE / 2) / SCALE;
    return !traffic->crowded ? 1 : estimate < 2 ? 2 : estimate;
}
