/*
 * The "lane" is the fast path of a sealed run, which is a run in which only simple system tools can start.
 * There the shim checks a path against the rules itself, and marks the syscall with LANE_TAG so that it is
 * not trapped.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

/* The lane cannot take this call: make it in the ordinary way, for the supervisor to judge. */
#define LANE_CLOSED LONG_MIN

void lane_load(const char *description);
/* These return a value, -errno or LANE_CLOSED. */
long lane_open(int dirfd, const char *path, int flags, mode_t mode);
/* Makes a syscall that changes the file behind `fd`, its first argument. */
long lane_change(long number, int fd, long b, long c, long d);
/* Makes a syscall that makes or removes the entry named by its first two arguments. */
long lane_entry(long number, int dirfd, const char *path, long c);
/* Must be called with every descriptor that lane_open did not open. */
void lane_note_other(int fd);
