/* The one function that every wrapper of an open ends in. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* As openat. */
int shim_open(int dirfd, const char *path, int flags, mode_t mode);
/* Opening a FIFO waits without permwrap too, and a program may count on a signal to end that. */
bool is_fifo(int dirfd, const char *path);
/* Whether the call that just failed was only cut short while it waited for the supervisor. */
bool open_should_retry(int dirfd, const char *path);
