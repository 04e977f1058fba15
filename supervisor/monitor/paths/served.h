/* Content that a caller gets in place of the file that it opens. */
#pragma once

#include <stddef.h>

/* Returns a descriptor that can only read these bytes, or -errno. */
int served_copy(const char *bytes, size_t length);
