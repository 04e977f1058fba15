/*
 * The "lane" is the fast path of a sealed run, which is a run in which only simple system tools can start.
 * There the shim checks a path against the rules itself, and marks the syscall with LANE_TAG so that it is
 * not trapped.
 */
#pragma once

#include <limits.h>

/* The lane cannot take this call: make it in the ordinary way, for the supervisor to judge. */
#define LANE_CLOSED LONG_MIN

void lane_load(const char *description);
/* Returns a descriptor, -errno or LANE_CLOSED. It only reads: every change has to reach the journal. */
long lane_open(int dirfd, const char *path, int flags);
/* Must be called with every descriptor that lane_open did not open. */
void lane_note_other(int fd);
