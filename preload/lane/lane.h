/* The direct lane: in a sealed run the shim checks a path itself, and tags the call so that it is not
 * trapped. */
#pragma once

#include <limits.h>
#include <sys/types.h>

/* The result of a call that must take the ordinary way. */
#define LANE_CLOSED LONG_MIN

void lane_load(const char *description);
/* These return a value, -errno or LANE_CLOSED. */
long lane_open(int dirfd, const char *path, int flags, mode_t mode);
/* Makes a syscall that changes the file behind `fd`, its first argument. */
long lane_change(long number, int fd, long b, long c, long d);
/* Makes a syscall that makes or removes the entry named by its first two arguments. */
long lane_entry(long number, int dirfd, const char *path, long c);
/* Must hear of every descriptor that was opened another way. */
void lane_note_other(int fd);
