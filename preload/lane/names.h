/* Real names, for the lane. Each function returns the length of the one that it puts in `name`, or 0. */
#pragma once

#include <limits.h>
#include <stddef.h>

/* The name that a path has if no symlink lies on its way. One with ".." gets none. */
size_t name_path(int dirfd, const char *path, char name[PATH_MAX]);
/* Saves looking up the name of a folder that has just been opened by it. */
void name_remember(int fd, const char *name, size_t length);
