/* Tells from the order of their calls how many threads are at work at the same time. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { TRAFFIC_MAX_CALLERS = 16 };

/* A zeroed one has seen nothing. */
struct traffic {
    pid_t recent[TRAFFIC_MAX_CALLERS]; /* the latest first */
    int evidence;                      /* that calls interleave */
    int distance;                      /* the mean number of others between a thread's calls, scaled */
    bool crowded;
};

void traffic_note(struct traffic *traffic, pid_t tid);
/* 1 while callers only follow one another, as the programs of a script do. */
int traffic_callers(const struct traffic *traffic);
